// One piece of generated code, as its event described it.
#pragma once

#include "base/place.h"
#include "core/records.h"

// Deeper inlining loses its innermost calls' callers.
enum { ST_MAX_INLINE_DEPTH = 128 };

typedef struct st_code {
  size_t references;
  st_code_record record;
  const stacktick_position *positions;
  const st_inlined_record *inlined;
  const char **texts; // a name and a file for the code, then for each inlined call

  // For the recorder: what it made of each position, and in which segment.
  uint32_t *sites;
  uint64_t sites_segment;
} st_code;

// Copies an untrusted record. Fails with STACKTICK_MALFORMED or STACKTICK_NO_MEMORY.
stacktick_error st_code_parse(const void *payload, size_t size, st_code **code);
void st_code_release(st_code *code);

// Returns 1 + the index of the position that covers `offset`, or 0.
uint32_t st_code_position(const st_code *code, uint64_t offset);

// Fills in the places of such a position, innermost first, and returns their number.
size_t st_code_places(const st_code *code, uint32_t position, st_place places[ST_MAX_INLINE_DEPTH]);
