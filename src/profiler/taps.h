// Keeps a tap on each thread of this process. All zeros has none.
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "capture/feed_api.h"

typedef struct st_tapped_thread {
  int id;
  stacktick_tap *tap; // NULL for one that is left alone
  bool present;
  uint32_t looks;
} st_tapped_thread;

typedef struct st_taps {
  ST_VECTOR(st_tapped_thread) threads;
  st_map indexes;
  bool passed_over; // some thread has kept SIGTRAP blocked
} st_taps;

// Follows the threads that have started and ended since the last call.
stacktick_error st_taps_update(st_taps *taps, stacktick_feed *feed);

void st_taps_clear(st_taps *taps);
