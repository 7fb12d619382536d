// Makes a thread's samples add up to elapsed time. Polling finds how long it was running or ready
// to, and its CPU samples say where. They get the time that it spent ready, on top of their own.
#pragma once

#include "core/macros.h"
#include "core/records.h"

// Far above any real weight, and low enough that sums cannot overflow.
#define ST_HEAVIEST_SAMPLE_NS (3600 * ST_SECOND)

// All zeros is a thread that has yet to run.
typedef struct st_elapsed {
  int64_t unplaced_ns; // seen running, less what CPU samples have stood for
  bool polled;
} st_elapsed;

// Polls and samples fall at different moments, so a few of them are no debt either way.
static inline int64_t st_elapsed_slack(uint64_t interval_ns) {
  return (int64_t)ST_MAX(2 * interval_ns, 4 * ST_MILLISECOND);
}

// What it ran before the first poll is no debt.
static inline void st_elapsed_poll(st_elapsed *elapsed, uint64_t running_ns, uint64_t interval_ns) {
  if (!elapsed->polled)
    elapsed->unplaced_ns = ST_MAX(elapsed->unplaced_ns, -st_elapsed_slack(interval_ns));
  elapsed->polled = true;
  elapsed->unplaced_ns =
      ST_MIN(elapsed->unplaced_ns + (int64_t)running_ns, (int64_t)ST_HEAVIEST_SAMPLE_NS);
}

static inline uint64_t st_elapsed_weigh(st_elapsed *elapsed, const st_sample_record *sample,
                                        uint64_t interval_ns) {
  int64_t weight_ns = (int64_t)sample->weight_ns;
  if (!(sample->flags & ST_SAMPLE_OFF_CPU)) {
    weight_ns = ST_MAX(weight_ns, elapsed->unplaced_ns);
    elapsed->unplaced_ns -= weight_ns;
    return (uint64_t)weight_ns;
  }
  st_elapsed_poll(elapsed, 0, interval_ns);
  // It ran between polls more than they showed, so it waited less.
  int64_t excess_ns = -elapsed->unplaced_ns - st_elapsed_slack(interval_ns);
  excess_ns = ST_MIN(ST_MAX(excess_ns, 0), weight_ns);
  elapsed->unplaced_ns += excess_ns;
  return (uint64_t)(weight_ns - excess_ns);
}
