#include "export/ticks.h"

#include "core/macros.h"

#include <stdlib.h>

enum { FEWEST_TICKS = 2000, SPARE_TICKS = 200000 };

uint64_t st_tick_length_us(const stacktick_profile *profile) {
  uint64_t total_ns = 0;
  for (size_t i = 0; i < profile->sample_count; i++)
    total_ns += profile->samples[i].weight_ns;
  uint64_t total_us = total_ns / ST_MICROSECOND;
  uint64_t length_us = ST_MAX(profile->interval_ns / ST_MICROSECOND, 1);
  while (length_us > 1 && total_us / length_us < FEWEST_TICKS)
    length_us /= 2;
  while (total_us / length_us > 2 * profile->sample_count + SPARE_TICKS)
    length_us *= 2;
  return length_us;
}

// Lays the tree's weight along a line, depth first, and finds where each node's own part begins.
static void lay_out(const st_outline *outline, const stacktick_profile *profile, uint64_t *places,
                    uint64_t *end) {
  for (size_t i = 0; i < profile->sample_count; i++) {
    __builtin_prefetch(&places[outline->samples[i + ST_FAR_AHEAD].node]);
    places[outline->samples[i].node] += outline->samples[i].weight_ns;
  }
  for (size_t i = outline->node_count; i--;)
    if (outline->nodes[i].caller != STACKTICK_NO_INDEX)
      places[outline->nodes[i].caller] += places[i];
  for (size_t i = 0; i < outline->node_count; i++) {
    uint32_t caller = outline->nodes[i].caller;
    uint64_t total = places[i], *next = caller == STACKTICK_NO_INDEX ? end : &places[caller];
    places[i] = *next;
    *next += total;
  }
}

bool st_ticks_init(st_ticks *ticks, const stacktick_profile *profile, uint64_t length_us,
                   uint64_t *spare_ns) {
  *ticks = (st_ticks){.length_us = length_us};
  if (!st_outline_init(&ticks->outline, profile))
    return false;
  uint64_t *places = st_table(ticks->outline.node_count, sizeof *places);
  bool ready = places;
  if (ready) {
    uint64_t length_ns = length_us * ST_MICROSECOND;
    lay_out(&ticks->outline, profile, places, spare_ns);
    *spare_ns %= length_ns;
    for (size_t i = 0; i < profile->sample_count; i++) {
      st_outline_sample *sample = &ticks->outline.samples[i];
      __builtin_prefetch(&places[sample[ST_FAR_AHEAD].node]);
      uint64_t *place = &places[sample->node];
      sample->ticks = (*place % length_ns + sample->weight_ns) / length_ns;
      *place += sample->weight_ns;
    }
  }
  free(places);
  return ready;
}

void st_ticks_deinit(st_ticks *ticks) { st_outline_deinit(&ticks->outline); }

uint64_t st_ticks_gap_us(const st_ticks *ticks, const st_outline_sample *sample, uint64_t start_ns,
                         uint64_t reached_us) {
  uint64_t end_ns = start_ns + sample->time_ns;
  uint64_t begin_us = (end_ns - ST_MIN(sample->weight_ns, end_ns)) / ST_MICROSECOND;
  return begin_us >= reached_us + 3 * ticks->length_us ? begin_us - reached_us : 0;
}
