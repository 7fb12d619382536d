// A profile as most formats want it: a call tree of functions, not of places, and the samples of
// each thread together.
#pragma once

#include "profile/lookup.h"

// A copy of what is most needed of a sample, so that a pass over a thread reads memory in order.
typedef struct st_outline_sample {
  uint64_t time_ns, weight_ns;
  uint32_t node;
  uint32_t index; // in the profile
  uint32_t ticks; // see ticks.h
  uint32_t line : 31, waiting : 1;
} st_outline_sample;

typedef struct st_outline {
  stacktick_stack *nodes; // with functions for locations
  size_t node_count;
  // By thread and then by time. ST_FAR_AHEAD blank ones follow, for loops that look ahead.
  st_outline_sample *samples;
  size_t *starts; // where each thread's begin in `samples`, and then where the last one's end
} st_outline;

// Returns false if memory runs out. Call st_outline_deinit() either way.
bool st_outline_init(st_outline *outline, const stacktick_profile *profile);
void st_outline_deinit(st_outline *outline);

// A location's line; 0 if that is unknown, or is not in the file of its function, where a format
// with one file to a function would look for it.
uint32_t st_own_line(const stacktick_profile *profile, uint32_t location);
