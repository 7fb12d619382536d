// The public calls: they check their arguments, and let in one caller at a time.
#include <stacktick/sized.h>
#include <unistd.h>

#include "base/failure.h"
#include "core/macros.h"
#include "profiler/profiles.h"

enum { DEFAULT_BUFFER_SIZE = 2 << 20, LEAST_BUFFER_SIZE = 64 << 10, MOST_BUFFER_SIZE = 1 << 30 };

struct stacktick_profiler {
  stacktick_profiler_options options;
  int pid;
  pthread_mutex_t mutex;
  bool paused;
  st_profiles *profiles; // NULL while none runs
};

stacktick_error stacktick_profiler_create(const stacktick_profiler_options *options,
                                          stacktick_profiler **profiler,
                                          stacktick_failure *failure) {
  if (!profiler)
    return st_fail(failure, STACKTICK_INVALID, "there is no place for the profiler");
  *profiler = NULL;
  stacktick_profiler_options own = {0};
  stacktick_error error = options ? stacktick_sized_copy(&own, sizeof own, options) : STACKTICK_OK;
  if (error)
    return st_fail(failure, error, "the profiler's options %s",
                   error == STACKTICK_TOO_NEW ? "need a newer stacktick"
                                              : "need their struct_size");
  own.interval_ns = own.interval_ns ? own.interval_ns : ST_MILLISECOND;
  own.buffer_size = own.buffer_size ? own.buffer_size : DEFAULT_BUFFER_SIZE;
  if (own.interval_ns < 50 * ST_MICROSECOND || own.interval_ns > 60 * ST_SECOND)
    return st_fail(failure, STACKTICK_INVALID, "the interval must be from 50 us to a minute");
  if (own.buffer_size < LEAST_BUFFER_SIZE || own.buffer_size > MOST_BUFFER_SIZE)
    return st_fail(failure, STACKTICK_INVALID, "the buffer must have from 64 KiB to 1 GiB");
  if (!(*profiler = malloc(sizeof **profiler)))
    return st_fail_no_memory(failure);
  **profiler = (stacktick_profiler){own, getpid(), PTHREAD_MUTEX_INITIALIZER};
  return STACKTICK_OK;
}

// On success, leave() must follow.
static stacktick_error enter(stacktick_profiler *profiler, stacktick_failure *failure) {
  if (!profiler) {
    st_fail(failure, STACKTICK_INVALID, "there is no profiler");
    return STACKTICK_INVALID;
  }
  if (profiler->pid != getpid())
    return st_fail(failure, STACKTICK_WRONG_STATE, "the profiler belongs to the parent process");
  pthread_mutex_lock(&profiler->mutex);
  return STACKTICK_OK;
}

static stacktick_error leave(stacktick_profiler *profiler, stacktick_error error) {
  if (profiler->profiles && !profiler->profiles->running.count) {
    st_profiles_destroy(profiler->profiles);
    profiler->profiles = NULL;
  }
  pthread_mutex_unlock(&profiler->mutex);
  return error;
}

static const char *or_empty(const char *name) { return name ? name : ""; }

static st_running_profile *find(const stacktick_profiler *profiler, const char *name,
                                stacktick_failure *failure) {
  st_running_profile *found =
      profiler->profiles ? st_profiles_find(profiler->profiles, or_empty(name)) : NULL;
  if (!found)
    st_fail(failure, STACKTICK_NOT_FOUND, "no profile \"%s\" is running", or_empty(name));
  return found;
}

static stacktick_error start(stacktick_profiler *profiler, const char *name,
                             const st_stream_format *format, FILE *out,
                             stacktick_failure *failure) {
  if (find(profiler, name, NULL))
    return st_fail(failure, STACKTICK_WRONG_STATE, "the profile \"%s\" runs already", name);
  stacktick_error error = STACKTICK_OK;
  if (!profiler->profiles &&
      (error = st_profiles_create(&profiler->options, &profiler->profiles, failure)))
    return error;
  // Ahead of the new segment, so that code discovered now can still name the last one's samples.
  stacktick_vms_list_code();
  error = st_profiles_set_sampling(profiler->profiles, !profiler->paused, failure);
  return error ? error : st_profiles_add(profiler->profiles, name, format, out, failure);
}

stacktick_error stacktick_profiler_start(stacktick_profiler *profiler, const char *name,
                                         stacktick_failure *failure) {
  stacktick_error error = enter(profiler, failure);
  return error ? error : leave(profiler, start(profiler, or_empty(name), NULL, NULL, failure));
}

stacktick_error stacktick_profiler_stream(stacktick_profiler *profiler, const char *name,
                                          stacktick_stream_format format, FILE *out,
                                          stacktick_failure *failure) {
  if (!out || (format != STACKTICK_STREAM_TRACE && format != STACKTICK_STREAM_V8_LOG))
    return st_fail(failure, STACKTICK_INVALID, "a stream needs a format and a FILE");
  const st_stream_format *writer =
      format == STACKTICK_STREAM_TRACE ? &st_trace_stream : &st_v8log_stream;
  stacktick_error error = enter(profiler, failure);
  return error ? error : leave(profiler, start(profiler, or_empty(name), writer, out, failure));
}

static stacktick_error get(stacktick_profiler *profiler, const char *name,
                           stacktick_profile **profile, stacktick_failure *failure) {
  const st_running_profile *running = find(profiler, name, failure);
  if (!running)
    return STACKTICK_NOT_FOUND;
  if (running->stream)
    return st_fail(failure, STACKTICK_WRONG_STATE, "\"%s\" is a stream, which keeps no samples",
                   running->name);
  return st_profiles_get(profiler->profiles, running, profile, failure);
}

stacktick_error stacktick_profiler_get(stacktick_profiler *profiler, const char *name,
                                       stacktick_profile **profile, stacktick_failure *failure) {
  if (!profile)
    return st_fail(failure, STACKTICK_INVALID, "there is no place for the profile");
  *profile = NULL;
  stacktick_error error = enter(profiler, failure);
  return error ? error : leave(profiler, get(profiler, name, profile, failure));
}

stacktick_error stacktick_profiler_save(stacktick_profiler *profiler, const char *name,
                                        const char *path, stacktick_failure *failure) {
  if (!path)
    return st_fail(failure, STACKTICK_INVALID, "there is no path for the profile");
  stacktick_profile *profile;
  stacktick_error error = stacktick_profiler_get(profiler, name, &profile, failure);
  if (!error)
    error = stacktick_profile_save(profile, path, failure);
  stacktick_profile_destroy(profile);
  return error;
}

static stacktick_error stop(stacktick_profiler *profiler, const char *name,
                            stacktick_profile **profile, stacktick_failure *failure) {
  st_running_profile *running = find(profiler, name, failure);
  if (!running)
    return STACKTICK_NOT_FOUND;
  st_profiles *profiles = profiler->profiles;
  if (profiles->running.count == 1)
    st_profiles_set_sampling(profiles, false, NULL);
  stacktick_error error = STACKTICK_OK;
  if (profile && !running->stream)
    error = st_profiles_get(profiles, running, profile, failure);
  stacktick_error stream_error = st_profiles_remove(profiles, running, failure);
  return error ? error : stream_error;
}

stacktick_error stacktick_profiler_stop(stacktick_profiler *profiler, const char *name,
                                        stacktick_profile **profile, stacktick_failure *failure) {
  if (profile)
    *profile = NULL;
  stacktick_error error = enter(profiler, failure);
  return error ? error : leave(profiler, stop(profiler, name, profile, failure));
}

static stacktick_error set_paused(stacktick_profiler *profiler, bool paused) {
  stacktick_error error = enter(profiler, NULL);
  if (error)
    return error;
  if (profiler->profiles)
    error = st_profiles_set_sampling(profiler->profiles, !paused, NULL);
  if (!error)
    profiler->paused = paused;
  return leave(profiler, error);
}

stacktick_error stacktick_profiler_pause(stacktick_profiler *profiler) {
  return set_paused(profiler, true);
}

stacktick_error stacktick_profiler_resume(stacktick_profiler *profiler) {
  return set_paused(profiler, false);
}

void stacktick_profiler_destroy(stacktick_profiler *profiler) {
  if (enter(profiler, NULL))
    return;
  st_profiles *profiles = profiler->profiles;
  while (profiles && profiles->running.count)
    stop(profiler, profiles->running.items[0].name, NULL, NULL);
  leave(profiler, STACKTICK_OK);
  pthread_mutex_destroy(&profiler->mutex);
  free(profiler);
}
