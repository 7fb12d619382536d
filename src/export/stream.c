#include "export/stream.h"

#include "base/failure.h"
#include "core/macros.h"

st_stream *st_stream_create(const st_stream_format *format, FILE *out, uint64_t tick_us) {
  st_stream *stream = calloc(1, format->state_size);
  if (stream) {
    stream->format = format;
    stream->tick_us = ST_MAX(tick_us, 1);
    stream->out.file = out;
    format->begin(stream);
  }
  return stream;
}

static bool identify_functions(st_stream *stream, st_piece *piece) {
  piece->function_ids = st_table(piece->profile->function_count, sizeof *piece->function_ids);
  for (size_t i = 0; piece->function_ids && i < piece->profile->function_count; i++) {
    const stacktick_function *function = &piece->profile->functions[i];
    struct {
      const char *name, *module, *file;
      uint32_t line, column;
    } key = {st_pool_string(&stream->strings, function->name),
             st_pool_string(&stream->strings, function->module),
             st_pool_string(&stream->strings, function->file), function->line, function->column};
    piece->function_ids[i] = st_pool_intern(&stream->functions, &key, sizeof key);
    if (!key.name || !key.module || !key.file || piece->function_ids[i] == ST_ABSENT)
      return false;
  }
  return piece->function_ids;
}

stacktick_error st_stream_add(st_stream *stream, const stacktick_profile *profile,
                              stacktick_failure *failure) {
  if (stream->piece_count++ == 0)
    stream->start_unix_ns = profile->start_unix_ns;
  st_piece piece = {profile};
  piece.start_ns = profile->start_unix_ns - ST_MIN(stream->start_unix_ns, profile->start_unix_ns);
  bool added = st_ticks_init(&piece.ticks, profile, stream->tick_us, &stream->spare_ns) &&
               identify_functions(stream, &piece) && stream->format->add(stream, &piece);
  st_ticks_deinit(&piece.ticks);
  free(piece.function_ids);
  st_output_flush(&stream->out);
  return added ? STACKTICK_OK : st_fail_no_memory(failure);
}

void st_stream_finish(st_stream *stream) {
  stream->format->end(stream);
  st_output_flush(&stream->out);
  st_pool_deinit(&stream->strings);
  st_pool_deinit(&stream->functions);
  free(stream);
}

static stacktick_error export_whole(const st_stream_format *format, const st_export *job,
                                    stacktick_failure *failure) {
  st_stream *stream = st_stream_create(format, job->out, st_tick_length_us(job->profile));
  if (!stream)
    return st_fail_no_memory(failure);
  stacktick_error error = st_stream_add(stream, job->profile, failure);
  st_stream_finish(stream);
  return error;
}

stacktick_error st_export_trace(const st_export *job, stacktick_failure *failure) {
  return export_whole(&st_trace_stream, job, failure);
}

stacktick_error st_export_v8log(const st_export *job, stacktick_failure *failure) {
  return export_whole(&st_v8log_stream, job, failure);
}
