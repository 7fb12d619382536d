// Keeps a tap on each thread of this process. Any thread may make these calls.
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "base/vector.h"
#include "capture/feed_api.h"

typedef struct st_tapped_thread {
  int id;
  stacktick_tap *tap; // NULL for one that is left alone
  bool present;
  uint64_t found_ns, next_look_ns;
} st_tapped_thread;

typedef struct st_taps {
  pthread_mutex_t mutex; // apart from the engine's, so that a new thread never waits for long
  stacktick_feed *feed;  // NULL while stopped
  ST_VECTOR(st_tapped_thread) threads;
  st_map indexes;
  uint64_t tap_count; // made since the start
  uint64_t next_search_ns, busy_until_ns;
  _Atomic bool passed_over; // some thread has kept SIGTRAP blocked
} st_taps;

#define ST_NO_TAPS ((st_taps){PTHREAD_MUTEX_INITIALIZER})

// Stop them even if this fails.
stacktick_error st_taps_start(st_taps *taps, stacktick_feed *feed);
void st_taps_stop(st_taps *taps);

// Follows the threads that have started and ended, unless it has done so just now. Returns when it
// is next due.
uint64_t st_taps_update(st_taps *taps);

// An st_greeter's callback, which taps the calling thread.
void st_taps_greet(void *taps);
