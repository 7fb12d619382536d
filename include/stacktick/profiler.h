// Layer 5, in libstacktick-profile: profiles of the calling process.
//
// While a profile runs, the profiler samples every thread that does not block SIGTRAP, and has two
// threads of its own. It finds a new thread within 10 ms, sooner while more keep coming, and at
// once if that thread calls stacktick_thread_attach(). Any thread may make these calls, but no
// signal handler and no callback. In a child of fork() they fail with STACKTICK_WRONG_STATE.
#ifndef STACKTICK_PROFILER_H
#define STACKTICK_PROFILER_H

#include <stacktick/profile.h>
#include <stacktick/stacktick.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stacktick_profiler stacktick_profiler;

// A field that is 0 takes its default.
typedef struct stacktick_profiler_options {
  size_t struct_size;   // sizeof(stacktick_profiler_options)
  uint64_t interval_ns; // CPU time between samples: 1 ms, and at least 50 us
  size_t buffer_size;   // for samples and events not yet taken in: 2 MiB, and at least 64 KiB
  size_t keep_samples;  // ring mode: a profile has only this many of its latest samples
} stacktick_profiler_options;

// `options` may be NULL.
STACKTICK_API stacktick_error stacktick_profiler_create(const stacktick_profiler_options *options,
                                                        stacktick_profiler **profiler,
                                                        stacktick_failure *failure);
// Stops and discards the profiles that still run.
STACKTICK_API void stacktick_profiler_destroy(stacktick_profiler *profiler);

// Profiles with different names may overlap; they share one set of samplers. NULL is a name too.
STACKTICK_API stacktick_error stacktick_profiler_start(stacktick_profiler *profiler,
                                                       const char *name,
                                                       stacktick_failure *failure);

// Gives the profile so far, which the caller destroys, and lets it run on.
STACKTICK_API stacktick_error stacktick_profiler_get(stacktick_profiler *profiler, const char *name,
                                                     stacktick_profile **profile,
                                                     stacktick_failure *failure);

// Saves the profile so far as a file, and lets it run on.
STACKTICK_API stacktick_error stacktick_profiler_save(stacktick_profiler *profiler,
                                                      const char *name, const char *path,
                                                      stacktick_failure *failure);

// Ends a profile and gives it to the caller, unless `profile` is NULL. It ends even on failure.
STACKTICK_API stacktick_error stacktick_profiler_stop(stacktick_profiler *profiler,
                                                      const char *name, stacktick_profile **profile,
                                                      stacktick_failure *failure);

// No profile gets samples in between. Code events are still followed.
STACKTICK_API stacktick_error stacktick_profiler_pause(stacktick_profiler *profiler);
STACKTICK_API stacktick_error stacktick_profiler_resume(stacktick_profiler *profiler);

typedef enum stacktick_stream_format {
  STACKTICK_STREAM_TRACE, // trace events, for Chrome's DevTools
  STACKTICK_STREAM_V8_LOG // a tick log, for `node --prof-process`
} stacktick_stream_format;

// Starts a profile whose samples are written to `out` about once a second, and are not kept. The
// stream stays the caller's, and must stay open until stacktick_profiler_stop() has completed it.
STACKTICK_API stacktick_error stacktick_profiler_stream(stacktick_profiler *profiler,
                                                        const char *name,
                                                        stacktick_stream_format format, FILE *out,
                                                        stacktick_failure *failure);

#ifdef __cplusplus
}
#endif
#endif
