#include "report/function_tree.h"

#include "base/map.h"
#include "core/macros.h"

static uint32_t add_node(st_function_tree *tree, uint32_t parent, uint32_t function) {
  st_tree_node node = {function, parent, .first_stack = UINT32_MAX, .frames = STACKTICK_NO_INDEX};
  return ST_PUSH(tree, node) ? (uint32_t)tree->count - 1 : ST_ABSENT;
}

static int by_rising_time(const void *left, const void *right, void *nodes) {
  const st_tree_node *a = (st_tree_node *)nodes + *(const uint32_t *)left,
                     *b = (st_tree_node *)nodes + *(const uint32_t *)right;
  return a->total_ns != b->total_ns
             ? (a->total_ns > b->total_ns) - (a->total_ns < b->total_ns)
             : (a->first_stack < b->first_stack) - (a->first_stack > b->first_stack);
}

static bool link_children(st_function_tree *tree, uint64_t least_ns) {
  st_tree_node *nodes = tree->items;
  uint32_t *order = st_table(tree->count, sizeof *order);
  if (!order)
    return false;
  size_t count = 0;
  for (uint32_t i = 1; i < tree->count; i++)
    if (nodes[i].total_ns >= least_ns)
      order[count++] = i;
  qsort_r(order, count, sizeof *order, by_rising_time, nodes);
  for (size_t i = 0; i < count; i++) {
    st_tree_node *node = &nodes[order[i]];
    node->next_sibling = nodes[node->parent].first_child;
    nodes[node->parent].first_child = order[i];
  }
  free(order);
  return true;
}

// For each frame, its time outside any further call of `function`. NULL if memory runs out.
static uint64_t *time_outside(const st_tally *tally, uint32_t function) {
  uint64_t *times = st_table(tally->profile->stack_count, sizeof *times);
  for (uint32_t i = (uint32_t)tally->profile->stack_count; times && i--;) {
    times[i] += st_frame_self(tally, i).ns;
    if (tally->frames[i].caller != STACKTICK_NO_INDEX && st_frame_function(tally, i) != function)
      times[tally->frames[i].caller] += times[i];
  }
  return times;
}

// Grows a tree from the top, so that it costs little more than what is shown of it.
typedef struct growth {
  st_function_tree *tree;
  const st_tally *tally;
  uint32_t top;               // a function. Recursion comes back to it, however indirect
  uint64_t *time_outside_top; // by frame; NULL if there is no top
  uint32_t *next_frame;       // of the same node
  uint32_t *latest_node;      // by function
} growth;

static bool add_frame(growth *job, uint32_t parent, uint32_t frame, uint32_t function) {
  uint32_t *index = &job->latest_node[function];
  if ((!*index || job->tree->items[*index].parent != parent) &&
      (*index = add_node(job->tree, parent, function)) == ST_ABSENT)
    return false;
  st_tree_node *node = &job->tree->items[*index];
  uint64_t ns =
      job->time_outside_top ? job->time_outside_top[frame] : st_frame_total(job->tally, frame).ns;
  node->total_ns += ns;
  job->tree->items[0].total_ns += parent ? 0 : ns;
  node->first_stack = ST_MIN(node->first_stack, job->tally->frames[frame].stack);
  job->next_frame[frame] = node->frames;
  node->frames = frame;
  return true;
}

static bool add_outermost(growth *job) {
  const st_frame *frames = job->tally->frames;
  bool whole = job->top == STACKTICK_NO_INDEX;
  for (uint32_t i = 0, outer_end = 0; i < job->tally->profile->stack_count;
       i = whole ? frames[i].end : i + 1) {
    uint32_t function = st_frame_function(job->tally, i);
    if (!whole && function != job->top)
      continue;
    if (!add_frame(job, 0, i, function))
      return false;
    job->tree->items[job->latest_node[function]].recursive |= i < outer_end;
    outer_end = ST_MAX(outer_end, frames[i].end);
  }
  return true;
}

static bool add_callees(growth *job, uint32_t node) {
  const st_frame *frames = job->tally->frames;
  for (uint32_t frame = job->tree->items[node].frames; frame != STACKTICK_NO_INDEX;
       frame = job->next_frame[frame]) {
    st_amount_add(&job->tree->items[node].self, st_frame_self(job->tally, frame));
    for (uint32_t callee = frame + 1; callee < frames[frame].end; callee = frames[callee].end) {
      uint32_t function = st_frame_function(job->tally, callee);
      if (function == job->top)
        continue;
      if (function == job->tree->items[node].function) {
        job->tree->items[node].recursive = true;
        job->next_frame[callee] = job->next_frame[frame];
        job->next_frame[frame] = callee;
      } else if (!add_frame(job, node, callee, function)) {
        return false;
      }
    }
  }
  return true;
}

bool st_tree_of_callees(st_function_tree *tree, const st_tally *tally, uint32_t function,
                        double least_share) {
  bool whole = function == STACKTICK_NO_INDEX;
  growth job = {tree,
                tally,
                function,
                whole ? NULL : time_outside(tally, function),
                st_table(tally->profile->stack_count, sizeof(uint32_t)),
                st_table(tally->profile->function_count, sizeof(uint32_t))};
  bool sound = (whole || job.time_outside_top) && job.next_frame && job.latest_node &&
               add_node(tree, 0, STACKTICK_NO_INDEX) == 0 && add_outermost(&job);
  uint64_t least_ns = sound ? st_tree_least_ns(tree->items, least_share) : 0;
  for (uint32_t node = 1; sound && node < tree->count; node++)
    sound = tree->items[node].total_ns < least_ns || add_callees(&job, node);
  free(job.time_outside_top);
  free(job.next_frame);
  free(job.latest_node);
  return sound && link_children(tree, least_ns);
}

typedef struct ascent {
  st_function_tree *tree;
  const st_tally *tally;
  st_map nodes;      // by parent and function
  uint32_t *outside; // for each frame, its first caller that is another function
  size_t depth;
} ascent;

static bool add_callers(ascent *job, uint32_t frame, uint64_t ns) {
  const st_frame *frames = job->tally->frames;
  uint32_t index = 0, stack = frames[frame].stack;
  job->tree->items[0].total_ns += ns;
  for (size_t level = 0; level <= job->depth && frame != STACKTICK_NO_INDEX; level++) {
    uint32_t parent = index, function = st_frame_function(job->tally, frame);
    index = st_map_intern(&job->nodes, st_pair(parent, function), (uint32_t)job->tree->count);
    if (index == job->tree->count)
      index = add_node(job->tree, parent, function);
    if (index == ST_ABSENT)
      return false;
    st_tree_node *node = &job->tree->items[index];
    node->total_ns += ns;
    node->first_stack = ST_MIN(node->first_stack, stack);
    node->recursive |= job->outside[frame] != frames[frame].caller;
    frame = job->outside[frame];
  }
  return true;
}

bool st_tree_of_callers(st_function_tree *tree, const st_tally *tally, uint32_t function,
                        size_t depth) {
  size_t count = tally->profile->stack_count;
  ascent job = {tree, tally, .outside = st_table(count, sizeof(uint32_t)), .depth = depth};
  uint64_t *innermost_ns = time_outside(tally, function);
  bool sound = innermost_ns && job.outside && add_node(tree, 0, STACKTICK_NO_INDEX) == 0;
  for (uint32_t i = 0; i < count && sound; i++) {
    uint32_t caller = tally->frames[i].caller, own = st_frame_function(tally, i);
    bool again = caller != STACKTICK_NO_INDEX && st_frame_function(tally, caller) == own;
    job.outside[i] = again ? job.outside[caller] : caller;
    if (own == function && innermost_ns[i])
      sound = add_callers(&job, i, innermost_ns[i]);
  }
  free(innermost_ns);
  free(job.outside);
  st_map_deinit(&job.nodes);
  return sound && link_children(tree, 1);
}
