// A profile as most formats want it: a call tree of functions, not of places, and the samples of
// each thread together.
#pragma once

#include <stacktick/profile.h>

typedef struct st_outline_node {
  uint32_t caller; // STACKTICK_NO_INDEX at the outermost frame
  uint32_t function;
  uint32_t depth; // 1 at the outermost frame
} st_outline_node;

// A copy of what is most needed of a sample, so that a pass over a thread reads memory in order.
typedef struct st_outline_sample {
  uint64_t time_ns, weight_ns;
  uint32_t node;
  uint32_t index; // in the profile
  uint32_t location;
} st_outline_sample;

typedef struct st_outline {
  st_outline_node *nodes; // callers come before their callees
  size_t node_count;
  st_outline_sample *samples; // by thread and then by time
  size_t *starts; // where each thread's begin in `samples`, and then where the last one's end
} st_outline;

// Returns false if memory runs out. Call st_outline_deinit() either way.
bool st_outline_init(st_outline *outline, const stacktick_profile *profile);
void st_outline_deinit(st_outline *outline);

// A location's line; 0 if that is unknown, or is not in the file of its function, where a format
// with one file to a function would look for it.
uint32_t st_own_line(const stacktick_profile *profile, uint32_t location);
