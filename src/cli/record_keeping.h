// The store that `record` keeps its profile in, as its options ask.
#pragma once

#include "cli/record_keeping_options.h"
#include "cli/record_output.h"
#include "continuous/flight.h"
#include "continuous/intervals.h"
#include "push/push.h"

typedef struct st_keeping {
  st_store *store;  // one of those below
  const char *path; // for the summary

  st_store single;
  st_record_output output;
  char series_path[PATH_MAX];
  st_series series;
  st_intervals intervals;
  st_flight flight;
  st_pusher *pusher;
  bool quiet;
} st_keeping;

// Call it once the recorder's signals are taken over, and before there are threads. Returns false
// after saying why not. `options` must last.
bool st_keeping_open(st_keeping *keeping, st_keeping_options *options, const char *path,
                     const char *command, bool quiet);

// One of these follows, according to whether the recording has started.
void st_keeping_start(st_keeping *keeping);
void st_keeping_abandon(st_keeping *keeping);

// Follows the last segment.
void st_keeping_finish(const st_keeping *keeping);
