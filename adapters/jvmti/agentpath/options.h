#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A zero takes the poller's default.
typedef struct st_agentpath_options {
  char file[PATH_MAX];
  uint64_t interval_ns;
  size_t keep; // only the latest samples; with 0, all
} st_agentpath_options;

// Parses "file=PATH,interval=MILLISECONDS,keep=SAMPLES", or NULL. Prints what is wrong.
bool st_agentpath_parse(const char *text, st_agentpath_options *options);
