#include "profiler/profiles.h"

#include <errno.h>
#include <string.h>

#include "base/failure.h"
#include "core/macros.h"

// Short segments would each name the same functions again.
enum { LEAST_RING_SEGMENT_SAMPLES = 256 };

// A copy of the segments as a file, which the caller frees.
typedef struct snapshot {
  void *bytes;
  size_t size;
} snapshot;

static stacktick_error take_snapshot(st_engine *engine, uint64_t first_segment, snapshot *copy,
                                     stacktick_failure *failure) {
  if (engine->failure.code)
    return st_fail(failure, engine->failure.code, "%s", engine->failure.message);
  const uint8_t *bytes;
  stacktick_error error = st_history_since(&engine->history, &engine->recording, first_segment,
                                           &bytes, &copy->size, failure);
  if (error)
    return error;
  if (!(copy->bytes = malloc(copy->size)))
    return st_fail_no_memory(failure);
  memcpy(copy->bytes, bytes, copy->size);
  return STACKTICK_OK;
}

static stacktick_error consume_snapshot(snapshot copy, stacktick_profile **profile,
                                        stacktick_failure *failure) {
  stacktick_error error =
      stacktick_profile_parse(copy.bytes, copy.size, "the profile", profile, failure);
  if (!error)
    (*profile)->cut_off = false; // the last segment is open, but all of it is there
  free(copy.bytes);
  return error;
}

// Reports a write that failed since errno was cleared: a stream keeps no cause of its own.
static void flush_stream(st_running_profile *running, FILE *out) {
  stacktick_failure *failure = &running->stream_failure;
  if (!failure->code && (fflush(out) || ferror(out)))
    st_fail(failure, STACKTICK_IO, "cannot write the stream \"%s\": %s", running->name,
            strerror(errno ? errno : EIO));
}

static void feed_stream(st_engine *engine, st_running_profile *running) {
  snapshot copy = {0};
  stacktick_profile *piece = NULL;
  stacktick_failure *failure = &running->stream_failure;
  if (!failure->code && !take_snapshot(engine, running->first_segment, &copy, failure) &&
      !consume_snapshot(copy, &piece, failure)) {
    errno = 0;
    st_stream_add(running->stream, piece, failure);
    flush_stream(running, running->stream->out.file);
  }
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

static void next_segment(st_profiles *profiles) {
  st_engine *engine = &profiles->engine;
  st_engine_next_segment(engine);
  uint64_t needed = engine->recording.segment.serial;
  for (size_t i = 0; i < profiles->running.count; i++) {
    st_running_profile *running = &profiles->running.items[i];
    if (running->stream)
      feed_stream(engine, running);
    needed = ST_MIN(needed, running->first_segment);
  }
  if (profiles->keep_samples)
    needed = ST_MAX(needed, segment_for_latest(&engine->history, profiles->keep_samples));
  st_history_drop_before(&engine->history, needed);
}

static void after_pass(void *context) {
  st_profiles *profiles = context;
  const st_segment *segment = &profiles->engine.recording.segment;
  size_t keep = profiles->keep_samples;
  bool due = keep && segment->sample_count >= ST_MAX(keep, LEAST_RING_SEGMENT_SAMPLES);
  for (size_t i = 0; i < profiles->running.count; i++)
    due |= profiles->running.items[i].stream && stacktick_now() - segment->start_ns >= ST_SECOND;
  if (due)
    next_segment(profiles);
}

stacktick_error st_profiles_create(const stacktick_profiler_options *options,
                                   st_profiles **profiles, stacktick_failure *failure) {
  st_profiles *created = malloc(sizeof *created);
  if (!created)
    return st_fail_no_memory(failure);
  *created = (st_profiles){
      {.after_pass = after_pass, .context = created, .interval_ns = options->interval_ns},
      options->keep_samples};
  stacktick_error error = st_engine_start(&created->engine, options->buffer_size, failure);
  if (error)
    st_profiles_destroy(created);
  else
    *profiles = created;
  return error;
}

void st_profiles_destroy(st_profiles *profiles) {
  st_engine_stop(&profiles->engine);
  ST_FREE(&profiles->running);
  free(profiles);
}

stacktick_error st_profiles_set_sampling(st_profiles *profiles, bool sampling,
                                         stacktick_failure *failure) {
  pthread_mutex_lock(&profiles->engine.mutex);
  stacktick_error error = st_engine_set_sampling(&profiles->engine, sampling);
  pthread_mutex_unlock(&profiles->engine.mutex);
  return error
             ? st_fail(failure, error, "cannot start sampling: %s", stacktick_error_message(error))
             : STACKTICK_OK;
}

stacktick_error st_profiles_add(st_profiles *profiles, const char *name,
                                const st_stream_format *format, FILE *out,
                                stacktick_failure *failure) {
  st_engine *engine = &profiles->engine;
  pthread_mutex_lock(&engine->mutex);
  if (profiles->running.count)
    next_segment(profiles);
  st_running_profile added = {strdup(name), engine->recording.segment.serial};
  uint64_t tick_us = engine->interval_ns / ST_MICROSECOND;
  bool fits = added.name && ST_RESERVE(&profiles->running, 1) &&
              (!format || (added.stream = st_stream_create(format, out, tick_us)));
  if (fits)
    profiles->running.items[profiles->running.count++] = added;
  else
    free(added.name);
  pthread_mutex_unlock(&engine->mutex);
  return fits ? STACKTICK_OK : st_fail_no_memory(failure);
}

st_running_profile *st_profiles_find(st_profiles *profiles, const char *name) {
  for (size_t i = 0; i < profiles->running.count; i++)
    if (strcmp(profiles->running.items[i].name, name) == 0)
      return &profiles->running.items[i];
  return NULL;
}

// The profile then begins with the first sample that is left.
static stacktick_error keep_latest(stacktick_profile **profile, size_t count,
                                   stacktick_failure *failure) {
  stacktick_profile *whole = *profile, latest = *whole;
  stacktick_sample *samples = (stacktick_sample *)whole->samples + whole->sample_count - count;
  uint64_t skipped_ns = samples->time_ns;
  for (size_t i = 0; i < count; i++)
    samples[i].time_ns -= skipped_ns;
  latest.samples = samples;
  latest.sample_count = count;
  latest.start_unix_ns += skipped_ns;
  latest.duration_ns -= ST_MIN(skipped_ns, latest.duration_ns);
  latest.cpu_ns = 0;
  stacktick_filter all = {sizeof all, .polled = true};
  stacktick_error error = stacktick_profile_filter(&latest, &all, profile, failure);
  stacktick_profile_destroy(whole);
  return error;
}

// The engine goes on emptying the ring while the copy is parsed.
stacktick_error st_profiles_get(st_profiles *profiles, const st_running_profile *running,
                                stacktick_profile **profile, stacktick_failure *failure) {
  snapshot copy = {0};
  pthread_mutex_lock(&profiles->engine.mutex);
  st_engine_take_in(&profiles->engine);
  stacktick_error error = take_snapshot(&profiles->engine, running->first_segment, &copy, failure);
  pthread_mutex_unlock(&profiles->engine.mutex);
  if (error || (error = consume_snapshot(copy, profile, failure)))
    return error;
  size_t keep = profiles->keep_samples;
  return keep && (*profile)->sample_count > keep ? keep_latest(profile, keep, failure)
                                                 : STACKTICK_OK;
}

stacktick_error st_profiles_remove(st_profiles *profiles, st_running_profile *running,
                                   stacktick_failure *failure) {
  st_engine *engine = &profiles->engine;
  pthread_mutex_lock(&engine->mutex);
  if (running->stream) {
    FILE *out = running->stream->out.file;
    st_engine_take_in(engine);
    feed_stream(engine, running);
    errno = 0;
    st_stream_finish(running->stream);
    flush_stream(running, out);
  }
  stacktick_error error = running->stream_failure.code;
  if (error && failure)
    *failure = running->stream_failure;
  free(running->name);
  *running = profiles->running.items[--profiles->running.count];
  pthread_mutex_unlock(&engine->mutex);
  return error;
}
