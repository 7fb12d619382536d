#include "report/tally.h"

#include <stdlib.h>
#include <string.h>

#include "core/macros.h"

// A row of an untimed profile stands for many samples, none of which outweighs the lightest row.
static uint64_t greatest_sample_ns(const stacktick_profile *profile) {
  if (!profile->untimed)
    return UINT64_MAX;
  uint64_t lightest = UINT64_MAX;
  for (size_t i = 0; i < profile->sample_count; i++)
    if (profile->samples[i].weight_ns)
      lightest = ST_MIN(lightest, profile->samples[i].weight_ns);
  return profile->interval_ns && !*profile->unit ? profile->interval_ns : lightest;
}

bool st_tally_init(st_tally *tally, const stacktick_profile *profile) {
  *tally =
      (st_tally){.profile = profile,
                 .self = calloc(profile->stack_count + 1, sizeof(st_amount)),
                 .total = calloc(profile->stack_count + 1, sizeof(st_amount)),
                 .function_of_location = calloc(profile->location_count + 1, sizeof(uint32_t))};
  if (!tally->self || !tally->total || !tally->function_of_location)
    return false;
  for (size_t i = 0; i < profile->location_count; i++)
    tally->function_of_location[i] = profile->locations[i].function;
  uint64_t greatest_ns = greatest_sample_ns(profile);
  for (size_t i = 0; i < profile->sample_count; i++) {
    const stacktick_sample *sample = &profile->samples[i];
    __builtin_prefetch(&tally->self[st_stack_ahead(profile, i)]);
    st_amount *self = &tally->self[sample->stack];
    self->samples++;
    self->ns += sample->weight_ns;
    self->squares += (double)sample->weight_ns * (double)ST_MIN(sample->weight_ns, greatest_ns);
    if (sample->flags & STACKTICK_SAMPLE_WAITING)
      self->waiting_ns += sample->weight_ns;
    else if (sample->flags & STACKTICK_SAMPLE_IN_KERNEL)
      self->system_ns += sample->weight_ns;
  }
  for (size_t i = profile->stack_count; i--;) {
    uint32_t caller = profile->stacks[i].caller;
    st_amount_add(&tally->total[i], &tally->self[i]);
    st_amount_add(caller == STACKTICK_NO_INDEX ? &tally->all : &tally->total[caller],
                  &tally->total[i]);
  }
  return true;
}

void st_tally_deinit(st_tally *tally) {
  free(tally->self);
  free(tally->total);
  free(tally->function_of_location);
}

static uint32_t key_of(const stacktick_stack *stacks, st_keys keys, size_t stack) {
  return keys.of_stack ? keys.of_stack[stack] : keys.of_location[stacks[stack].location];
}

typedef struct links {
  uint32_t first_callee, next_sibling;
} links;

// Goes depth first without recursion, keeping in `innermost` the last frame of each key on the way.
static void walk(const stacktick_profile *profile, st_keys keys, links *tree, uint32_t *innermost,
                 uint32_t *repeats) {
  const stacktick_stack *stacks = profile->stacks;
  uint32_t at = STACKTICK_NO_INDEX;
  for (uint32_t i = (uint32_t)profile->stack_count; i--;) {
    uint32_t *first =
        stacks[i].caller == STACKTICK_NO_INDEX ? &at : &tree[stacks[i].caller].first_callee;
    tree[i].next_sibling = *first;
    *first = i;
  }
  while (at != STACKTICK_NO_INDEX) {
    uint32_t key = key_of(stacks, keys, at);
    repeats[at] = innermost[key];
    innermost[key] = at;
    uint32_t next = tree[at].first_callee;
    for (; next == STACKTICK_NO_INDEX && at != STACKTICK_NO_INDEX; at = stacks[at].caller) {
      innermost[key_of(stacks, keys, at)] = repeats[at];
      next = tree[at].next_sibling;
    }
    at = next;
  }
}

static void *no_indexes(size_t size) {
  void *block = malloc(size + 1);
  return block ? memset(block, 0xff, size) : NULL;
}

// For each stack, the nearest of its callers with the same key, or STACKTICK_NO_INDEX.
static uint32_t *find_repeats(const stacktick_profile *profile, st_keys keys) {
  links *tree = no_indexes(profile->stack_count * sizeof *tree);
  uint32_t *innermost = no_indexes(keys.count * sizeof *innermost);
  uint32_t *repeats = tree && innermost ? no_indexes(profile->stack_count * sizeof *repeats) : NULL;
  if (repeats)
    walk(profile, keys, tree, innermost, repeats);
  free(tree);
  free(innermost);
  return repeats;
}

st_self_and_total *st_tally_by_key(const st_tally *tally, st_keys keys) {
  const stacktick_profile *profile = tally->profile;
  uint32_t *repeats = find_repeats(profile, keys);
  st_self_and_total *sums = repeats ? calloc(keys.count + 1, sizeof *sums) : NULL;
  for (size_t i = 0; sums && i < profile->stack_count; i++) {
    st_self_and_total *sum = &sums[key_of(profile->stacks, keys, i)];
    st_amount_add(&sum->self, &tally->self[i]);
    if (repeats[i] == STACKTICK_NO_INDEX)
      st_amount_add(&sum->total, &tally->total[i]);
  }
  free(repeats);
  return sums;
}

st_amount *st_tally_innermost(const st_tally *tally) {
  const stacktick_profile *profile = tally->profile;
  uint32_t *repeats = find_repeats(profile, st_function_keys(tally));
  st_amount *amounts = repeats ? calloc(profile->stack_count + 1, sizeof *amounts) : NULL;
  for (size_t i = 0; amounts && i < profile->stack_count; i++) {
    amounts[i] = (st_amount){tally->total[i].samples, tally->total[i].ns};
    if (repeats[i] != STACKTICK_NO_INDEX) {
      amounts[repeats[i]].samples -= amounts[i].samples;
      amounts[repeats[i]].ns -= amounts[i].ns;
    }
  }
  free(repeats);
  return amounts;
}

static int by_rank(const void *left, const void *right) {
  const st_ranked *a = left, *b = right;
  return a->ns != b->ns ? (a->ns < b->ns) - (a->ns > b->ns)
                        : (a->index > b->index) - (a->index < b->index);
}

void st_rank(st_ranked *rows, size_t count) {
  if (count)
    qsort(rows, count, sizeof *rows, by_rank);
}
