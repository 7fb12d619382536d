// Which of a thread's kernel ticks its timer looks at. See docs/clocks.md.
//
// Telling a tick's kind takes a signal at the tick before it too. So where fewer samples are wanted
// than the kernel has ticks, the timer watches a run of them and then rests. Times are the thread's
// user plus system ticks.
#pragma once

#include <stdint.h>

#include "core/macros.h"

// Not a round figure, which a program's own period could match.
#define ST_WATCH_CYCLE_NS (67 * ST_MILLISECOND)

typedef struct st_watches {
  uint64_t tick_ns;
  uint64_t length_ns; // at the start of each cycle
  uint64_t phase_ns;
} st_watches;

static inline st_watches st_watches_plan(uint64_t tick_ns, uint64_t interval_ns, uint64_t random) {
  uint64_t length_ns = ST_MAX(ST_WATCH_CYCLE_NS * tick_ns / interval_ns, 1);
  if (!tick_ns || length_ns + 3 * tick_ns >= ST_WATCH_CYCLE_NS)
    length_ns = ST_WATCH_CYCLE_NS;
  return (st_watches){tick_ns, length_ns, random % ST_WATCH_CYCLE_NS};
}

static inline uint64_t st_watched_until(const st_watches *watches, uint64_t time_ns) {
  time_ns += watches->phase_ns;
  return time_ns / ST_WATCH_CYCLE_NS * watches->length_ns +
         ST_MIN(time_ns % ST_WATCH_CYCLE_NS, watches->length_ns);
}

// What watched time stands for, the rests included.
static inline uint64_t st_watched_weight(const st_watches *watches, uint64_t watched_ns) {
  return watched_ns / watches->length_ns * ST_WATCH_CYCLE_NS +
         watched_ns % watches->length_ns * ST_WATCH_CYCLE_NS / watches->length_ns;
}

// How long the timer can rest and still fire on the last tick before the next watch; or 0.
static inline uint64_t st_watches_rest(const st_watches *watches, uint64_t time_ns) {
  uint64_t into_ns = (time_ns + watches->phase_ns) % ST_WATCH_CYCLE_NS;
  uint64_t left_ns = ST_WATCH_CYCLE_NS - into_ns;
  return into_ns < watches->length_ns || left_ns < 2 * watches->tick_ns
             ? 0
             : left_ns - watches->tick_ns + 1;
}
