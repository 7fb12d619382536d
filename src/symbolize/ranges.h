// Address ranges, each with a number, that are added in any order, sorted once and then searched.
#pragma once

#include <stdint.h>

#include "base/vector.h"

typedef struct st_range {
  uint64_t start, end, value;
} st_range;

typedef ST_VECTOR(st_range) st_ranges;

// Ranges with one start keep their order. If memory runs out, the ranges are dropped.
void st_ranges_sort(st_ranges *ranges);

// The last range that starts at or before `address`, or NULL.
const st_range *st_ranges_floor(const st_ranges *ranges, uint64_t address);

// The innermost range that holds `address`, or NULL.
const st_range *st_ranges_find(const st_ranges *ranges, uint64_t address);
