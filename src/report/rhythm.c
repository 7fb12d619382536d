#include "report/rhythm.h"

#include <math.h>
#include <stdlib.h>

#include "core/macros.h"
#include "profile/lookup.h"

enum {
  LONGEST_PAUSE_MS = 50,
  PAIRS = 500,
  NEAR_SAMPLES = 60 // the machine's speed seldom changes within so many
};

bool st_measure_pauses(const stacktick_profile *profile, double *share) {
  uint64_t *last_ns = st_table(profile->thread_count, sizeof *last_ns);
  if (!last_ns)
    return false;
  uint64_t running_ns = 0, passed_ns = 0;
  for (size_t i = 0; !profile->wall && i < profile->sample_count; i++) {
    const stacktick_sample *sample = &profile->samples[i];
    uint64_t step_ns = sample->time_ns - last_ns[sample->thread];
    last_ns[sample->thread] = sample->time_ns;
    if (step_ns < sample->weight_ns + LONGEST_PAUSE_MS * ST_MILLISECOND) {
      running_ns += sample->weight_ns;
      passed_ns += step_ns;
    }
  }
  *share = passed_ns > running_ns ? 1 - (double)running_ns / (double)passed_ns : 0;
  free(last_ns);
  return true;
}

typedef struct sightings {
  uint32_t last;          // 1 + the number of the last stack that held the key
  uint32_t stacks, pairs; // that held it; pairs count if both did
} sightings;

// Stacks come in pairs: `number` is even for the first of each.
static void look_at(const stacktick_profile *profile, const uint32_t *key_of_function,
                    uint32_t stack, uint32_t number, sightings *seen) {
  for (; stack != STACKTICK_NO_INDEX; stack = profile->stacks[stack].caller) {
    sightings *key = &seen[key_of_function[st_function_at(profile, stack)]];
    key->pairs += number % 2 && key->last == number;
    key->stacks += key->last != number + 1;
    key->last = number + 1;
  }
}

// Compares how often just one of two near samples holds the key with how often chance would have
// it.
double *st_measure_mingling(const stacktick_profile *profile, const uint32_t *key_of_function,
                            size_t count) {
  sightings *seen = st_table(count, sizeof *seen);
  double *mingling = seen ? st_table(count, sizeof *mingling) : NULL;
  bool timed = !profile->untimed && profile->sample_count > NEAR_SAMPLES;
  for (uint32_t i = 0; mingling && timed && i < PAIRS; i++) {
    size_t first = (profile->sample_count - NEAR_SAMPLES) * i / PAIRS;
    size_t second = first + 1 + i % NEAR_SAMPLES; // a fixed step could keep time with the program
    look_at(profile, key_of_function, profile->samples[first].stack, 2 * i, seen);
    look_at(profile, key_of_function, profile->samples[second].stack, 2 * i + 1, seen);
  }
  for (size_t i = 0; mingling && i < count; i++) {
    double by_chance = seen[i].stacks * (1 - seen[i].stacks / (2.0 * PAIRS));
    mingling[i] = by_chance > 0 ? fmin((seen[i].stacks - 2 * seen[i].pairs) / by_chance, 1) : 1;
  }
  free(seen);
  return mingling;
}
