// Formats that can be written while a program runs, as one piece of its profile after another.
// Each piece is a profile with tables of its own; its start_unix_ns places it in time.
#pragma once

#include "base/pool.h"
#include "export/export.h"
#include "export/output.h"
#include "export/ticks.h"

typedef struct st_stream st_stream;
typedef struct st_stream_format st_stream_format;

extern const st_stream_format st_trace_stream, st_v8log_stream;

// Each sample in the output stands for `tick_us`: give the sampling interval. NULL if memory runs
// out. The caller owns `out`, and checks it for errors.
st_stream *st_stream_create(const st_stream_format *format, FILE *out, uint64_t tick_us);

// Writes all of one piece to `out`. After a failure, only st_stream_finish() may follow.
stacktick_error st_stream_add(st_stream *stream, const stacktick_profile *profile,
                              stacktick_failure *failure);

// Ends the output and frees the stream.
void st_stream_finish(st_stream *stream);

// The rest is for the formats.

// The first member of a format's own state, which starts as zeros.
struct st_stream {
  const st_stream_format *format;
  uint64_t tick_us, spare_ns;
  uint64_t start_unix_ns; // of the first piece
  size_t piece_count;
  st_pool strings, functions;
  st_output out;
};

typedef struct st_piece {
  const stacktick_profile *profile;
  st_ticks ticks;
  uint64_t start_ns;      // since the stream's
  uint32_t *function_ids; // equal functions have one id in all pieces
} st_piece;

struct st_stream_format {
  size_t state_size;
  void (*begin)(st_stream *stream);
  bool (*add)(st_stream *stream, const st_piece *piece); // false if memory runs out
  void (*end)(st_stream *stream);                        // also frees what the state points to
};
