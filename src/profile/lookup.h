// Passes over a large profile spend their time on cache misses. These spare them most.
#pragma once

#include <stacktick/profile.h>
#include <string.h>

#include "base/table.h"

// How many rows ahead a loop fetches what it will need, and twice that for what tells it where.
enum { ST_AHEAD = 16, ST_FAR_AHEAD = 2 * ST_AHEAD };

// The stack of a later sample, whose row in a table by stack is worth fetching now.
static inline uint32_t st_stack_ahead(const stacktick_profile *profile, size_t sample) {
  return profile->samples[sample < profile->sample_count ? sample : 0].stack;
}

// Brings the callers of several stacks into the cache. Walked side by side, their misses overlap.
static inline void st_fetch_callers(const stacktick_stack *stacks, const uint32_t batch[ST_AHEAD]) {
  enum { MOST_FRAMES = 24 }; // those further out are shared by many stacks, and so in the cache
  uint32_t at[ST_AHEAD];
  memcpy(at, batch, sizeof at);
  for (size_t level = 0; level < MOST_FRAMES; level++) {
    for (size_t i = 0; i < ST_AHEAD; i++) {
      uint32_t caller = stacks[at[i]].caller;
      at[i] = caller == STACKTICK_NO_INDEX ? 0 : caller;
      __builtin_prefetch(&stacks[at[i]]);
    }
  }
}

static inline uint32_t st_function_at(const stacktick_profile *profile, uint32_t stack) {
  return profile->locations[profile->stacks[stack].location].function;
}

// The function of each location, in an eighth of the room. The caller frees it. NULL if memory
// runs out.
static inline uint32_t *st_list_functions(const stacktick_profile *profile) {
  uint32_t *functions = st_table(profile->location_count, sizeof *functions);
  for (size_t i = 0; functions && i < profile->location_count; i++)
    functions[i] = profile->locations[i].function;
  return functions;
}
