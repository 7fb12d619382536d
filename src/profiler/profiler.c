// Named profiles. Each is the engine's segments from its start on, and a start begins a new one.
#include <pthread.h>
#include <stacktick/profiler.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "core/macros.h"
#include "export/stream.h"
#include "profiler/engine.h"

enum { DEFAULT_BUFFER_SIZE = 2 << 20, LEAST_BUFFER_SIZE = 64 << 10, MOST_BUFFER_SIZE = 1 << 30 };
// Short segments would each name the same functions again.
enum { LEAST_RING_SEGMENT_SAMPLES = 256 };

typedef struct running_profile {
  char *name;
  uint64_t first_segment;
  st_stream *stream;
  FILE *out;
  stacktick_failure stream_failure;
} running_profile;

struct stacktick_profiler {
  stacktick_profiler_options options;
  int pid;
  pthread_mutex_t mutex; // lets in one call at a time
  bool paused;
  st_engine *engine;                  // NULL while no profile runs
  ST_VECTOR(running_profile) running; // changes under both mutexes
};

stacktick_error stacktick_profiler_create(const stacktick_profiler_options *options,
                                          stacktick_profiler **profiler,
                                          stacktick_failure *failure) {
  if (!profiler || (options && options->struct_size < sizeof *options))
    return st_fail(failure, STACKTICK_INVALID, "the profiler's options need their struct_size");
  stacktick_profiler_options chosen = options ? *options : (stacktick_profiler_options){0};
  chosen.interval_ns = chosen.interval_ns ? chosen.interval_ns : ST_MILLISECOND;
  chosen.buffer_size = chosen.buffer_size ? chosen.buffer_size : DEFAULT_BUFFER_SIZE;
  if (chosen.interval_ns < 50 * ST_MICROSECOND || chosen.interval_ns > 60 * ST_SECOND)
    return st_fail(failure, STACKTICK_INVALID, "the interval must be from 50 us to a minute");
  if (chosen.buffer_size < LEAST_BUFFER_SIZE || chosen.buffer_size > MOST_BUFFER_SIZE)
    return st_fail(failure, STACKTICK_INVALID, "the buffer must have from 64 KiB to 1 GiB");
  if (!(*profiler = malloc(sizeof **profiler)))
    return st_fail_no_memory(failure);
  **profiler = (stacktick_profiler){chosen, getpid(), PTHREAD_MUTEX_INITIALIZER};
  return STACKTICK_OK;
}

static stacktick_error load(st_engine *engine, uint64_t first_segment, stacktick_profile **profile,
                            stacktick_failure *failure) {
  if (engine->failure.code)
    return st_fail(failure, engine->failure.code, "%s", engine->failure.message);
  const uint8_t *bytes;
  size_t size;
  stacktick_error error =
      st_history_since(&engine->history, &engine->recording, first_segment, &bytes, &size, failure);
  if (!error && !(error = stacktick_profile_parse(bytes, size, "the profile", profile, failure)))
    (*profile)->cut_off = false; // the last segment is open, but all of it is there
  return error;
}

static void feed_stream(st_engine *engine, running_profile *running) {
  stacktick_profile *piece = NULL;
  stacktick_failure *failure = &running->stream_failure;
  if (!failure->code && !load(engine, running->first_segment, &piece, failure))
    st_stream_add(running->stream, piece, failure);
  stacktick_profile_destroy(piece);
  running->first_segment = engine->recording.segment.serial;
}

// The first of the fewest latest segments that have `count` samples.
static uint64_t segment_for_latest(const st_history *history, size_t count) {
  uint64_t found = 0;
  for (size_t i = history->segments.count; i-- > 0;)
    if ((found += history->segments.items[i].sample_count) >= count)
      return history->segments.items[i].serial;
  return 0;
}

static void next_segment(stacktick_profiler *profiler) {
  st_engine *engine = profiler->engine;
  st_engine_next_segment(engine);
  uint64_t needed = engine->recording.segment.serial;
  for (size_t i = 0; i < profiler->running.count; i++) {
    running_profile *running = &profiler->running.items[i];
    if (running->stream)
      feed_stream(engine, running);
    needed = ST_MIN(needed, running->first_segment);
  }
  if (profiler->options.keep_samples)
    needed = ST_MAX(needed, segment_for_latest(&engine->history, profiler->options.keep_samples));
  st_history_drop_before(&engine->history, needed);
}

static void after_pass(void *context) {
  stacktick_profiler *profiler = context;
  const st_segment *segment = &profiler->engine->recording.segment;
  size_t keep = profiler->options.keep_samples;
  bool due = keep && segment->sample_count >= ST_MAX(keep, LEAST_RING_SEGMENT_SAMPLES);
  for (size_t i = 0; i < profiler->running.count; i++)
    due |= profiler->running.items[i].stream && stacktick_now() - segment->start_ns >= ST_SECOND;
  if (due)
    next_segment(profiler);
}

static void stop_engine_if_idle(stacktick_profiler *profiler) {
  if (profiler->running.count || !profiler->engine)
    return;
  st_engine_stop(profiler->engine);
  free(profiler->engine);
  profiler->engine = NULL;
}

static stacktick_error start_engine(stacktick_profiler *profiler, stacktick_failure *failure) {
  if (!(profiler->engine = malloc(sizeof *profiler->engine)))
    return st_fail_no_memory(failure);
  *profiler->engine = (st_engine){.paused = profiler->paused,
                                  .after_pass = after_pass,
                                  .context = profiler,
                                  .interval_ns = profiler->options.interval_ns};
  return st_engine_start(profiler->engine, profiler->options.buffer_size, failure);
}

// On success the profiler is locked, and `running` is the named profile or NULL.
static stacktick_error enter(stacktick_profiler *profiler, const char **name,
                             running_profile **running, stacktick_failure *failure) {
  *name = *name ? *name : "";
  *running = NULL;
  if (!profiler) {
    st_fail(failure, STACKTICK_INVALID, "there is no profiler");
    return STACKTICK_INVALID;
  }
  if (profiler->pid != getpid())
    return st_fail(failure, STACKTICK_WRONG_STATE, "the profiler belongs to the parent process");
  pthread_mutex_lock(&profiler->mutex);
  for (size_t i = 0; i < profiler->running.count; i++)
    if (strcmp(profiler->running.items[i].name, *name) == 0)
      *running = &profiler->running.items[i];
  return STACKTICK_OK;
}

static stacktick_error leave(stacktick_profiler *profiler, stacktick_error error) {
  stop_engine_if_idle(profiler);
  pthread_mutex_unlock(&profiler->mutex);
  return error;
}

static stacktick_error start(stacktick_profiler *profiler, const char *name,
                             const st_stream_format *format, FILE *out,
                             stacktick_failure *failure) {
  running_profile *running;
  stacktick_error error = enter(profiler, &name, &running, failure);
  if (error)
    return error;
  if (running)
    return leave(profiler,
                 st_fail(failure, STACKTICK_WRONG_STATE, "the profile \"%s\" runs already", name));
  if (!profiler->engine && (error = start_engine(profiler, failure)))
    return leave(profiler, error);

  pthread_mutex_lock(&profiler->engine->mutex);
  if (profiler->running.count)
    next_segment(profiler);
  running_profile added = {strdup(name), profiler->engine->recording.segment.serial, NULL, out};
  uint64_t tick_us = profiler->options.interval_ns / ST_MICROSECOND;
  if (added.name && ST_RESERVE(&profiler->running, 1) &&
      (!format || (added.stream = st_stream_create(format, out, tick_us)))) {
    profiler->running.items[profiler->running.count++] = added;
  } else {
    free(added.name);
    error = st_fail_no_memory(failure);
  }
  pthread_mutex_unlock(&profiler->engine->mutex);
  return leave(profiler, error);
}

stacktick_error stacktick_profiler_start(stacktick_profiler *profiler, const char *name,
                                         stacktick_failure *failure) {
  return start(profiler, name, NULL, NULL, failure);
}

stacktick_error stacktick_profiler_stream(stacktick_profiler *profiler, const char *name,
                                          stacktick_stream_format format, FILE *out,
                                          stacktick_failure *failure) {
  if (!out || (format != STACKTICK_STREAM_TRACE && format != STACKTICK_STREAM_V8_LOG))
    return st_fail(failure, STACKTICK_INVALID, "a stream needs a format and a FILE");
  return start(profiler, name,
               format == STACKTICK_STREAM_TRACE ? &st_trace_stream : &st_v8log_stream, out,
               failure);
}

static stacktick_error get(stacktick_profiler *profiler, const running_profile *running,
                           stacktick_profile **profile, stacktick_failure *failure) {
  st_engine_take_in(profiler->engine);
  stacktick_error error = load(profiler->engine, running->first_segment, profile, failure);
  size_t keep = profiler->options.keep_samples;
  if (!*profile || !keep || (*profile)->sample_count <= keep)
    return error;
  stacktick_profile *whole = *profile, latest = *whole;
  latest.samples += latest.sample_count - keep;
  latest.sample_count = keep;
  latest.cpu_ns = 0;
  error = stacktick_profile_filter(
      &latest, &(stacktick_filter){.struct_size = sizeof(stacktick_filter), .polled = true},
      profile, failure);
  stacktick_profile_destroy(whole);
  return error;
}

static stacktick_error not_running(const char *name, stacktick_failure *failure) {
  return st_fail(failure, STACKTICK_NOT_FOUND, "no profile \"%s\" is running", name);
}

stacktick_error stacktick_profiler_get(stacktick_profiler *profiler, const char *name,
                                       stacktick_profile **profile, stacktick_failure *failure) {
  if (!profile)
    return st_fail(failure, STACKTICK_INVALID, "there is no place for the profile");
  *profile = NULL;
  running_profile *running;
  stacktick_error error = enter(profiler, &name, &running, failure);
  if (error || !running)
    return error ? error : leave(profiler, not_running(name, failure));
  pthread_mutex_lock(&profiler->engine->mutex);
  error = get(profiler, running, profile, failure);
  pthread_mutex_unlock(&profiler->engine->mutex);
  return leave(profiler, error);
}

static stacktick_error finish_stream(st_engine *engine, running_profile *running,
                                     stacktick_failure *failure) {
  st_engine_take_in(engine);
  feed_stream(engine, running);
  st_stream_finish(running->stream);
  if (running->stream_failure.code)
    return st_fail(failure, running->stream_failure.code, "%s", running->stream_failure.message);
  if (fflush(running->out) || ferror(running->out))
    return st_fail(failure, STACKTICK_IO, "cannot write the stream \"%s\"", running->name);
  return STACKTICK_OK;
}

stacktick_error stacktick_profiler_stop(stacktick_profiler *profiler, const char *name,
                                        stacktick_profile **profile, stacktick_failure *failure) {
  if (profile)
    *profile = NULL;
  running_profile *running;
  stacktick_error error = enter(profiler, &name, &running, failure);
  if (error || !running)
    return error ? error : leave(profiler, not_running(name, failure));
  st_engine *engine = profiler->engine;
  pthread_mutex_lock(&engine->mutex);
  if (profiler->running.count == 1)
    st_engine_set_paused(engine, true);
  if (running->stream)
    error = finish_stream(engine, running, failure);
  else if (profile)
    error = get(profiler, running, profile, failure);
  free(running->name);
  *running = profiler->running.items[--profiler->running.count];
  pthread_mutex_unlock(&engine->mutex);
  return leave(profiler, error);
}

static stacktick_error set_paused(stacktick_profiler *profiler, bool paused) {
  running_profile *running;
  stacktick_error error = enter(profiler, &(const char *){NULL}, &running, NULL);
  if (error)
    return error;
  profiler->paused = paused;
  if (profiler->engine) {
    pthread_mutex_lock(&profiler->engine->mutex);
    st_engine_set_paused(profiler->engine, paused);
    pthread_mutex_unlock(&profiler->engine->mutex);
  }
  return leave(profiler, STACKTICK_OK);
}

stacktick_error stacktick_profiler_pause(stacktick_profiler *profiler) {
  return set_paused(profiler, true);
}

stacktick_error stacktick_profiler_resume(stacktick_profiler *profiler) {
  return set_paused(profiler, false);
}

void stacktick_profiler_destroy(stacktick_profiler *profiler) {
  if (!profiler || profiler->pid != getpid())
    return;
  while (profiler->running.count)
    stacktick_profiler_stop(profiler, profiler->running.items[0].name, NULL, NULL);
  ST_FREE(&profiler->running);
  pthread_mutex_destroy(&profiler->mutex);
  free(profiler);
}
