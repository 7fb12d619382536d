#include "export/outline.h"

#include "export/children.h"

#include <stdlib.h>

static bool merge_stacks(st_outline *outline, const stacktick_profile *profile,
                         uint32_t *node_of_stack) {
  st_children known = {0};
  size_t at = 0;
  for (; at < profile->stack_count; at++) {
    const stacktick_stack *stack = &profile->stacks[at];
    st_outline_node node = {STACKTICK_NO_INDEX, profile->locations[stack->location].function, 1};
    if (stack->caller != STACKTICK_NO_INDEX) {
      node.caller = node_of_stack[stack->caller];
      node.depth += outline->nodes[node.caller].depth;
    }
    uint32_t index = st_child(&known, node.caller + 1, node.function, outline->node_count);
    if (index == ST_ABSENT)
      break;
    if (index == outline->node_count)
      outline->nodes[outline->node_count++] = node;
    node_of_stack[at] = index;
  }
  st_children_deinit(&known);
  return at == profile->stack_count;
}

static void group_samples(st_outline *outline, const stacktick_profile *profile,
                          const uint32_t *node_of_stack) {
  for (size_t i = 0; i < profile->sample_count; i++)
    outline->starts[profile->samples[i].thread]++;
  for (size_t i = 0; i < profile->thread_count; i++)
    outline->starts[i + 1] += outline->starts[i];
  for (size_t i = profile->sample_count; i--;) {
    const stacktick_sample *sample = &profile->samples[i];
    outline->samples[--outline->starts[sample->thread]] =
        (st_outline_sample){sample->time_ns, sample->weight_ns, node_of_stack[sample->stack], i,
                            profile->stacks[sample->stack].location};
  }
}

bool st_outline_init(st_outline *outline, const stacktick_profile *profile) {
  *outline = (st_outline){
      .nodes = calloc(profile->stack_count + 1, sizeof *outline->nodes),
      .samples = calloc(profile->sample_count + 1, sizeof *outline->samples),
      .starts = calloc(profile->thread_count + 1, sizeof *outline->starts),
  };
  uint32_t *node_of_stack = calloc(profile->stack_count + 1, sizeof *node_of_stack);
  bool ready = outline->nodes && outline->samples && outline->starts && node_of_stack &&
               merge_stacks(outline, profile, node_of_stack);
  if (ready)
    group_samples(outline, profile, node_of_stack);
  free(node_of_stack);
  return ready;
}

void st_outline_deinit(st_outline *outline) {
  free(outline->nodes);
  free(outline->samples);
  free(outline->starts);
  *outline = (st_outline){0};
}

uint32_t st_own_line(const stacktick_profile *profile, uint32_t location) {
  const stacktick_location *place = &profile->locations[location];
  return place->file == profile->functions[place->function].file ? place->line : 0;
}
