// Stacks merged by function, with a function that calls itself as one node.
#pragma once

#include "base/vector.h"
#include "report/tally.h"

typedef struct st_tree_node {
  uint32_t function, parent;
  uint32_t first_stack;               // of those that it stands for: this orders equals
  uint32_t first_child, next_sibling; // by falling time; 0 for none
  uint32_t frames;                    // while it is being built, the head of a list
  uint64_t total_ns;
  st_amount self;
  bool recursive;
} st_tree_node;

// Node 0 is above the outermost ones, and is no function. All zeros is ready to be built once. The
// caller frees it with ST_FREE().
typedef ST_VECTOR(st_tree_node) st_function_tree;

// These return false if memory runs out.

// What `function` calls, or the whole call tree for STACKTICK_NO_INDEX. Nodes under `least_share`
// of the tree are left unfinished, and are not among their parents' children.
bool st_tree_of_callees(st_function_tree *tree, const st_tally *tally, uint32_t function,
                        double least_share);

// What calls `function`, up to `depth` levels. A sample counts once, by its innermost call.
bool st_tree_of_callers(st_function_tree *tree, const st_tally *tally, uint32_t function,
                        size_t depth);

static inline uint64_t st_tree_least_ns(const st_tree_node *nodes, double least_share) {
  uint64_t least_ns = (uint64_t)(least_share * (double)nodes[0].total_ns);
  return least_ns ? least_ns : 1;
}
