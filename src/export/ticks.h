// Many readers know no weights: some count samples, and others measure the time
// between them. Ticks of one length give both kinds the right shares.
#pragma once

#include "export/outline.h"

typedef struct st_ticks {
  st_outline outline;
  uint64_t length_us;
} st_ticks;

// A tick's length for a whole profile: its interval, but less if it is so short that rounding would
// show, and more if a few samples stand for a very long time.
uint64_t st_tick_length_us(const stacktick_profile *profile);

// Turns the weights of the outline's samples into ticks, so that every subtree of the call tree is
// within one tick of its weight. `spare_ns` starts at 0, and carries what is left over to the next
// piece of a stream. Returns false if memory runs out. Call st_ticks_deinit() either way.
bool st_ticks_init(st_ticks *ticks, const stacktick_profile *profile, uint64_t length_us,
                   uint64_t *spare_ns);
void st_ticks_deinit(st_ticks *ticks);

// For how long a thread whose ticks reach `reached_us` was idle before a sample. Gaps that may be
// only rounding count as none. `start_ns` is the time of the profile's start.
uint64_t st_ticks_gap_us(const st_ticks *ticks, const st_outline_sample *sample, uint64_t start_ns,
                         uint64_t reached_us);
