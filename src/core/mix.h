#pragma once

#include <stdint.h>

// Spreads each bit of `value` over the result, with the constants of SplitMix64.
static inline uint64_t st_mix(uint64_t value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

// A random number below `bound`.
static inline uint64_t st_random_below(uint64_t *state, uint64_t bound) {
  return st_mix(*state += 0x9e3779b97f4a7c15) % bound;
}
