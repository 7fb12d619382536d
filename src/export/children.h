// Finds a tree's nodes by their parent and a key. Most nodes of a call tree have one child, so the
// first is kept in an array: a hash map of them all would miss the cache at every step.
#pragma once

#include "base/map.h"
#include "base/vector.h"

typedef struct st_first_child {
  uint32_t key, child;
} st_first_child;

// All zeros is an empty one.
typedef struct st_children {
  ST_VECTOR(st_first_child) first; // by parent
  st_map others;
} st_children;

// Returns the child, which becomes `added` if there was none; ST_ABSENT if memory runs out.
uint32_t st_child(st_children *children, uint32_t parent, uint32_t key, uint32_t added);

void st_children_deinit(st_children *children);
