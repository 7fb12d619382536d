// Finds a file's rows by their ids. Most files count their rows from 1, and need no hash map.
#pragma once

#include "base/map.h"

// All zeros is an empty one.
typedef struct st_ids {
  uint32_t in_order; // so many rows at the start have their index plus 1 for an id
  st_map others;
} st_ids;

// ST_ABSENT if there is no such row.
static inline uint32_t st_row_with_id(const st_ids *ids, uint64_t id) {
  return id - 1 < ids->in_order ? (uint32_t)id - 1 : st_map_get(&ids->others, id);
}

// For each row in turn. Returns the first row with this id; ST_ABSENT if memory runs out.
static inline uint32_t st_add_id(st_ids *ids, uint64_t id, uint32_t row) {
  ids->in_order += row == ids->in_order && id - 1 == row;
  return id - 1 < ids->in_order ? (uint32_t)id - 1 : st_map_intern(&ids->others, id, row);
}

static inline void st_ids_deinit(st_ids *ids) { st_map_deinit(&ids->others); }
