#include "report/function_tree.h"

static bool begin(st_function_tree *tree) {
  return ST_PUSH(&tree->nodes, (st_tree_node){.function = STACKTICK_NO_INDEX});
}

// Returns 0 if memory runs out.
static uint32_t child_of(st_function_tree *tree, uint32_t parent, uint32_t function) {
  uint32_t next = (uint32_t)tree->nodes.count;
  uint32_t child = st_map_intern(&tree->nodes_by_content, st_pair(parent, function), next);
  if (child == ST_ABSENT ||
      (child == next && !ST_PUSH(&tree->nodes, (st_tree_node){function, parent})))
    return 0;
  return child;
}

static bool link_children(st_function_tree *tree) {
  st_tree_node *nodes = tree->nodes.items;
  st_ranked *rows = calloc(tree->nodes.count, sizeof *rows);
  if (!rows)
    return false;
  // Only children need an order, and the many that are alone are spared the sort.
  size_t count = 0;
  for (uint32_t i = 1; i < tree->nodes.count; i++) {
    if (nodes[i].total_ns && nodes[i].total_ns == nodes[nodes[i].parent].total_ns)
      nodes[nodes[i].parent].first_child = i;
    else if (nodes[i].total_ns)
      rows[count++] = (st_ranked){nodes[i].total_ns, i};
  }
  st_rank(rows, count);
  while (count--) {
    st_tree_node *node = &nodes[rows[count].index];
    node->next_sibling = nodes[node->parent].first_child;
    nodes[node->parent].first_child = rows[count].index;
  }
  free(rows);
  return true;
}

bool st_tree_of_callees(st_function_tree *tree, const st_tally *tally, uint32_t function) {
  const stacktick_profile *profile = tally->profile;
  uint32_t *node_of_stack = calloc(profile->stack_count + 1, sizeof *node_of_stack);
  size_t expected = function == STACKTICK_NO_INDEX ? profile->stack_count / 2 : 0;
  bool sound = node_of_stack && begin(tree) && st_map_reserve(&tree->nodes_by_content, expected);
  for (uint32_t i = 0; i < profile->stack_count && sound; i++) {
    uint32_t caller = profile->stacks[i].caller, callee = st_function_at(profile, i);
    uint32_t parent = caller == STACKTICK_NO_INDEX ? 0 : node_of_stack[caller];
    if (!parent && function != STACKTICK_NO_INDEX && callee != function)
      continue;
    // Indirect recursion comes back to the function too, so that all its own time is on one row.
    bool again = parent && (callee == function || callee == tree->nodes.items[parent].function);
    node_of_stack[i] =
        again && callee != function ? parent : child_of(tree, again ? 0 : parent, callee);
    sound = node_of_stack[i];
    tree->nodes.items[node_of_stack[i]].recursive |= again;
    st_amount_add(&tree->nodes.items[node_of_stack[i]].self, &tally->self[i]);
  }
  free(node_of_stack);
  for (size_t i = tree->nodes.count; sound && --i;) {
    st_tree_node *node = &tree->nodes.items[i];
    node->total_ns += node->self.ns;
    tree->nodes.items[node->parent].total_ns += node->total_ns;
  }
  return sound && link_children(tree);
}

static bool add_callers(st_function_tree *tree, const stacktick_profile *profile,
                        const uint32_t *outside, uint32_t stack, uint64_t ns, size_t depth) {
  uint32_t node = 0;
  tree->nodes.items[0].total_ns += ns;
  for (size_t level = 0; level <= depth && stack != STACKTICK_NO_INDEX; level++) {
    node = child_of(tree, node, st_function_at(profile, stack));
    if (!node)
      return false;
    tree->nodes.items[node].total_ns += ns;
    tree->nodes.items[node].recursive |= outside[stack] != profile->stacks[stack].caller;
    stack = outside[stack];
  }
  return true;
}

bool st_tree_of_callers(st_function_tree *tree, const st_tally *tally, uint32_t function,
                        size_t depth) {
  const stacktick_profile *profile = tally->profile;
  st_amount *innermost = st_tally_innermost(tally);
  uint32_t *outside = calloc(profile->stack_count + 1, sizeof *outside); // the first other function
  bool sound = innermost && outside && begin(tree);
  for (uint32_t i = 0; i < profile->stack_count && sound; i++) {
    uint32_t caller = profile->stacks[i].caller, own = st_function_at(profile, i);
    bool again = caller != STACKTICK_NO_INDEX && st_function_at(profile, caller) == own;
    outside[i] = again ? outside[caller] : caller;
    if (own == function && innermost[i].ns)
      sound = add_callers(tree, profile, outside, i, innermost[i].ns, depth);
  }
  free(innermost);
  free(outside);
  return sound && link_children(tree);
}

void st_function_tree_deinit(st_function_tree *tree) {
  ST_FREE(&tree->nodes);
  st_map_deinit(&tree->nodes_by_content);
}
