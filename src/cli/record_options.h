#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cli/record_keeping_options.h"

typedef struct st_record_options {
  uint64_t interval_ns;
  uint64_t duration_ns; // 0 for as long as the program runs
  const char *output;
  bool quiet, wall;
  int pid; // 0 with a command
  char **command;
  st_keeping_options keeping;
} st_record_options;

// Exits after --help or a usage error.
st_record_options st_record_parse_options(int argc, char **argv);
