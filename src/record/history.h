// The segments of a recording, kept in memory. All zeros is an empty history.
#pragma once

#include "record/recording.h"

typedef struct st_past_segment {
  uint64_t serial, start_ns, sample_count;
  size_t offset; // in `bytes`
} st_past_segment;

typedef struct st_history {
  ST_VECTOR(uint8_t) bytes; // a profile file
  ST_VECTOR(st_past_segment) segments;
  int fd; // where the open segment goes, if `has_fd`
  bool has_fd;
} st_history;

stacktick_error st_history_begin_segment(st_history *history, st_recording *recording,
                                         st_segment_header header, stacktick_failure *failure);

// `trust` may be NULL.
stacktick_error st_history_end_segment(st_history *history, st_recording *recording,
                                       st_trust *trust, stacktick_failure *failure);

// Gives the segments from `serial` on as a file, with what the open one has, if there is one. The
// bytes last until the next call.
stacktick_error st_history_since(st_history *history, st_recording *recording, uint64_t serial,
                                 const uint8_t **bytes, size_t *size, stacktick_failure *failure);

void st_history_drop_before(st_history *history, uint64_t serial);
void st_history_deinit(st_history *history);
