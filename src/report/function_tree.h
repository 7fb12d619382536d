// Stacks merged by function, with a function that calls itself as one node.
#pragma once

#include "base/map.h"
#include "base/vector.h"
#include "report/tally.h"

typedef struct st_tree_node {
  uint32_t function, parent;
  uint32_t first_child, next_sibling; // by falling time; 0 for none
  uint64_t total_ns;
  st_amount self;
  bool recursive;
} st_tree_node;

// Node 0 is above the outermost ones, and is no function. All zeros is ready to be built once.
typedef struct st_function_tree {
  ST_VECTOR(st_tree_node) nodes;
  st_map nodes_by_content;
} st_function_tree;

// These return false if memory runs out.

// What `function` calls, or the whole call tree for STACKTICK_NO_INDEX.
bool st_tree_of_callees(st_function_tree *tree, const st_tally *tally, uint32_t function);

// What calls `function`, up to `depth` levels. A sample counts once, by its innermost call.
bool st_tree_of_callers(st_function_tree *tree, const st_tally *tally, uint32_t function,
                        size_t depth);

void st_function_tree_deinit(st_function_tree *tree);
