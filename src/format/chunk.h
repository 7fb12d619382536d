// Chunks: sets of fields, compressed and checksummed.
#pragma once

#include <stacktick/error.h>
#include <zstd.h>

#include "format/layout.h"
#include "format/varint.h"

// All zeros is ready for a segment's first chunk.
typedef struct st_chunk_packer {
  ZSTD_CCtx *zstd;
  st_bytes packed;
  uint64_t sequence;
} st_chunk_packer;

// Puts the fields that are not empty in `packed`, after the preamble if they are the segment's
// first. Returns false if memory runs out.
bool st_chunk_pack(st_chunk_packer *packer, const st_bytes fields[ST_FIELD_COUNT]);
void st_chunk_packer_deinit(st_chunk_packer *packer);

typedef struct st_chunk_reader {
  const char *name;
  const uint8_t *bytes; // the whole file
  size_t size, offset;
  uint64_t sequence;
  ZSTD_DCtx *zstd;
  st_bytes unpacked;
  size_t chunk_offset;                    // of the chunk just read
  st_field_cursor fields[ST_FIELD_COUNT]; // likewise
} st_chunk_reader;

// Whether the bytes begin a segment, or could if there were more of them.
bool st_begins_segment(const uint8_t *bytes, size_t size);

// Reads the preamble at `offset`.
stacktick_error st_chunk_begin_segment(st_chunk_reader *reader, stacktick_failure *failure);

// Gives STACKTICK_NOT_FOUND, with `offset` at the next segment or the file's end, if the segment
// has no further whole chunk.
stacktick_error st_chunk_next(st_chunk_reader *reader, stacktick_failure *failure);

stacktick_error st_chunk_damaged(const st_chunk_reader *reader, const char *problem,
                                 stacktick_failure *failure);
void st_chunk_reader_deinit(st_chunk_reader *reader);
