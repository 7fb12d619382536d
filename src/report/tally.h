// Sums of samples by stack, and by anything that locations map to.
#pragma once

#include <stacktick/profile.h>

typedef struct st_amount {
  uint64_t samples, ns;
  uint64_t system_ns, waiting_ns; // parts of `ns`
  double squares;                 // of the samples' weights, for the noise in `ns`
} st_amount;

static inline void st_amount_add(st_amount *sum, const st_amount *more) {
  sum->samples += more->samples;
  sum->ns += more->ns;
  sum->system_ns += more->system_ns;
  sum->waiting_ns += more->waiting_ns;
  sum->squares += more->squares;
}

// A loop over samples spends its time on cache misses in its tables by stack, unless it prefetches
// the row of this one.
static inline uint32_t st_stack_ahead(const stacktick_profile *profile, size_t sample) {
  enum { DISTANCE = 16 };
  return sample + DISTANCE < profile->sample_count ? profile->samples[sample + DISTANCE].stack : 0;
}

typedef struct st_tally {
  const stacktick_profile *profile;
  st_amount all;
  st_amount *self, *total; // by stack
  uint32_t *function_of_location;
} st_tally;

// What returns bool returns false if memory runs out.
bool st_tally_init(st_tally *tally, const stacktick_profile *profile);
void st_tally_deinit(st_tally *tally);

static inline uint32_t st_function_at(const stacktick_profile *profile, uint32_t stack) {
  return profile->locations[profile->stacks[stack].location].function;
}

// Puts the frames of a profile into `count` classes, by either of two tables.
typedef struct st_keys {
  const uint32_t *of_location, *of_stack;
  size_t count;
} st_keys;

static inline st_keys st_function_keys(const st_tally *tally) {
  return (st_keys){tally->function_of_location, .count = tally->profile->function_count};
}

typedef struct st_self_and_total {
  st_amount self, total;
} st_self_and_total;

// A sample counts once towards a key's total, however often its stack holds the key. The caller
// frees the result. NULL if memory runs out.
st_self_and_total *st_tally_by_key(const st_tally *tally, st_keys keys);

// For each stack, the samples in which it is the innermost frame of its function. Only `samples`
// and `ns` are set. The caller frees it. NULL if memory runs out.
st_amount *st_tally_innermost(const st_tally *tally);

// For sorting anything by falling time, and equals by rising index.
typedef struct st_ranked {
  uint64_t ns;
  uint32_t index;
} st_ranked;

void st_rank(st_ranked *rows, size_t count);
