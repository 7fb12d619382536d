#include "export/outline.h"

#include "profile/tree.h"

// What a sample takes from its stack.
typedef struct stack_place {
  uint32_t node, line;
} stack_place;

// Returns NULL if memory runs out.
static stack_place *merge_stacks(st_outline *outline, const stacktick_profile *profile) {
  st_tree tree = {0};
  uint32_t *by_location = st_list_functions(profile);
  uint32_t *nodes = by_location ? st_tree_merge(&tree, profile, by_location) : NULL;
  st_map_deinit(&tree.branches);
  outline->nodes = tree.nodes.items;
  outline->node_count = tree.nodes.count;
  stack_place *places = nodes ? st_table(profile->stack_count, sizeof *places) : NULL;
  for (uint32_t i = 0; places && i < profile->location_count; i++)
    by_location[i] = st_own_line(profile, i);
  for (size_t i = 0; places && i < profile->stack_count; i++)
    places[i] = (stack_place){nodes[i], by_location[profile->stacks[i].location]};
  free(by_location);
  free(nodes);
  return places;
}

static void group_samples(st_outline *outline, const stacktick_profile *profile,
                          const stack_place *places) {
  size_t *next = outline->starts + 1;
  for (size_t i = 0; i < profile->sample_count; i++)
    next[profile->samples[i].thread + 1]++;
  for (size_t i = 0; i < profile->thread_count; i++)
    next[i + 1] += next[i];
  for (uint32_t i = 0; i < profile->sample_count; i++) {
    __builtin_prefetch(&places[st_stack_ahead(profile, i + ST_FAR_AHEAD)]);
    const stacktick_sample *sample = &profile->samples[i];
    stack_place place = places[sample->stack];
    outline->samples[next[sample->thread]++] = (st_outline_sample){
        sample->time_ns,    sample->weight_ns,
        place.node,         i,
        .line = place.line, .waiting = (sample->flags & STACKTICK_SAMPLE_WAITING) != 0};
  }
}

bool st_outline_init(st_outline *outline, const stacktick_profile *profile) {
  *outline = (st_outline){
      .samples = st_table(profile->sample_count + ST_FAR_AHEAD, sizeof *outline->samples),
      .starts = st_table(profile->thread_count + 1, sizeof *outline->starts)};
  stack_place *places = outline->samples && outline->starts ? merge_stacks(outline, profile) : NULL;
  bool ready = places;
  if (ready)
    group_samples(outline, profile, places);
  free(places);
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
