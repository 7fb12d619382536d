// Records this process into memory, for as long as any profile runs.
#pragma once

#include <pthread.h>

#include "profiler/taps.h"
#include "record/history.h"
#include "record/process.h"

typedef struct st_engine {
  pthread_mutex_t mutex; // over all below, once the engine has started
  st_recording recording;
  st_history history;
  stacktick_failure failure; // the first one; nothing is recorded after it
  bool sampling;

  // Called on the engine's thread, with the mutex held, each time it has emptied the ring.
  void (*after_pass)(void *context);
  void *context;

  uint64_t interval_ns;
  st_bell bell;
  st_channel channel;
  st_process *process;
  stacktick_feed *feed;
  st_taps taps;
  uint64_t cpu_seen_ns; // the program's own
  pthread_t thread;
  bool has_thread, stopping;
} st_engine;

// `engine` comes as zeros but for `after_pass`, `context` and `interval_ns`. It follows code events
// from now on, but takes no samples yet. Stop it even if this fails.
stacktick_error st_engine_start(st_engine *engine, size_t buffer_size, stacktick_failure *failure);
void st_engine_stop(st_engine *engine);

// The rest need the mutex held.

void st_engine_take_in(st_engine *engine);
stacktick_error st_engine_set_sampling(st_engine *engine, bool sampling);

// Moves the open segment to the history, and begins the next.
void st_engine_next_segment(st_engine *engine);
