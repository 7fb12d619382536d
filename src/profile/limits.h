// The most that a profile holds. docs/reading.md states them.
#pragma once

#include <stdint.h>

enum {
  ST_MAX_SAMPLES = 100000000,
  ST_MAX_STACKS = 50000000, // nodes of the call tree
  ST_MAX_ROWS = 10000000,   // of any other table
  ST_MAX_TEXT_SIZE = 1 << 30
};

// No time or sum of times is greater, so adding two cannot overflow. It is 146 years.
#define ST_MAX_TIME_NS (UINT64_C(1) << 62)
