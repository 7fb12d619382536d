// The options of `record` that say where its profile is kept, and the store that they make.
#pragma once

#include "cli/record_output.h"
#include "continuous/flight.h"
#include "continuous/intervals.h"

enum { ST_OPTION_EVERY = 256, ST_OPTION_LAST, ST_OPTION_KEEP };

// clang-format off
#define ST_KEEPING_OPTIONS \
  {"every", required_argument, NULL, ST_OPTION_EVERY}, \
  {"last", required_argument, NULL, ST_OPTION_LAST}, \
  {"keep", required_argument, NULL, ST_OPTION_KEEP}

#define ST_KEEPING_HELP \
  "\n" \
  "To leave it on:\n" \
  "      --every SECONDS      close a profile at each interval, named after FILE and the time\n" \
  "      --last SECONDS       hold only this much, in memory; save it on SIGUSR2 and at the end\n" \
  "      --keep N             delete all but the newest N of those files (default 1440)\n"
// clang-format on

typedef struct st_keeping_options {
  uint64_t every_ns, last_ns;
  size_t keep;
  bool has_keep;
} st_keeping_options;

// Returns false for an option that is not one of these. Both exit after a usage error.
bool st_keeping_take_option(st_keeping_options *options, int option, const char *value);
void st_keeping_check_options(st_keeping_options *options);

typedef struct st_keeping {
  st_store *store;  // one of those below
  const char *path; // for the summary

  st_store single;
  st_record_output output;
  char series_path[PATH_MAX];
  st_series series;
  st_intervals intervals;
  st_flight flight;
} st_keeping;

// Call it once the recorder's signals are taken over, and before there are threads. Returns false
// after saying why not.
bool st_keeping_open(st_keeping *keeping, const st_keeping_options *options, const char *path,
                     const char *command, bool quiet);

// One of these follows, according to whether the recording has started.
void st_keeping_start(st_keeping *keeping);
void st_keeping_abandon(st_keeping *keeping);
