#pragma once

#include "report/tally.h"

// Like stacktick_source_report_create(), for a profile that is filtered already, and without the
// positions' calls. The patterns choose the ranges, and may be NULL. NULL if memory runs out.
stacktick_source_report *st_source_report_create(const st_tally *tally, const char *function,
                                                 const char *file, unsigned flags);

// Adds the calls, once, to the ranges that `rows` index, or to all if that is NULL. Returns false
// if memory runs out.
bool st_source_report_find_calls(stacktick_source_report *report, const st_tally *tally,
                                 const st_ranked *rows, size_t count);

// The rest is the report's inside.

typedef struct st_owned_report {
  stacktick_source_report report;
  stacktick_profile *filtered;
  stacktick_source_range *ranges;
  stacktick_source_position *positions;
  size_t position_count;
  uint32_t *position_of_location; // STACKTICK_NO_INDEX for those that the report leaves out
  stacktick_source_call *calls;
  uint64_t *exclusive_ticks, *inclusive_ticks;
} st_owned_report;
