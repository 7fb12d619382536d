#include "support/made_up.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/vector.h"
#include "core/macros.h"
#include "profile/builder.h"
#include "support/test.h"

enum { SPREAD = 12, LINES_OF_FUNCTION = 3 };

static const char *const AWKWARD_NAMES[] = {
    "main",
    "</script><img src=x onerror=alert(1)>",
    "std::map<int, char const*>::operator[]",
    "naïve \"名前\" \\ 🔥",
    "(anonymous)",
    "<!--<script>",
};

typedef struct maker {
  made_up_shape shape;
  st_builder *builder;
  size_t function_count;
  uint32_t *leaves;
  ST_VECTOR(uint32_t) callers; // by stack
} maker;

// Favours low numbers, as time favours a few functions.
static size_t skewed_below(maker *m, size_t bound) {
  return random_below(&m->shape.seed,
                      1 + random_below(&m->shape.seed, 1 + random_below(&m->shape.seed, bound)));
}

static uint32_t some_location(maker *m, bool may_inline) {
  size_t number = skewed_below(m, m->function_count);
  char name[32], file[48];
  snprintf(name, sizeof name, "work_%zu", number);
  snprintf(file, sizeof file, "/made/up/part%zu.%s", number / 16, number % 2 ? "js" : "c");
  stacktick_function function = {number < ST_COUNT(AWKWARD_NAMES) ? AWKWARD_NAMES[number] : name,
                                 number % 2 ? NULL : "/made/up/program",
                                 file,
                                 10 * (number % 16) + 1,
                                 1,
                                 number % 2 ? STACKTICK_LANGUAGE_JAVASCRIPT
                                            : STACKTICK_LANGUAGE_NATIVE};
  stacktick_location location = {
      st_builder_function(m->builder, &function),
      function.line + 1 + random_below(&m->shape.seed, LINES_OF_FUNCTION),
      .tier = number % 2 ? STACKTICK_TIER_INTERPRETED + number % 3 : STACKTICK_TIER_NONE,
      .inlined = may_inline && number % 5 == 4};
  return st_builder_location(m->builder, &location);
}

// Each stack leaves an earlier one some way up, and grows back to about the same depth.
static bool add_stacks(maker *m) {
  size_t *depths = calloc(m->shape.stacks, sizeof *depths);
  bool made = depths;
  for (size_t i = 0; made && i < m->shape.stacks; i++) {
    size_t earlier = i ? random_below(&m->shape.seed, i) : 0, depth = depths[earlier];
    uint32_t stack = i ? m->leaves[earlier] : STACKTICK_NO_INDEX;
    size_t steps = random_below(&m->shape.seed, i < SPREAD ? 2 * SPREAD : SPREAD / 2);
    for (; steps && stack < m->callers.count; steps--, depth--)
      stack = m->callers.items[stack];
    size_t wanted = m->shape.depth + random_below(&m->shape.seed, SPREAD);
    depths[i] = ST_MAX(depth + 1, wanted);
    for (; made && depth < depths[i]; depth++) {
      uint32_t caller = stack;
      stack = st_builder_stack(m->builder, caller, some_location(m, depth > 0));
      made = stack != m->callers.count || ST_PUSH(&m->callers, caller);
    }
    m->leaves[i] = stack;
  }
  free(depths);
  return made;
}

static void add_samples(maker *m) {
  uint64_t *seed = &m->shape.seed, time_ns = 0;
  for (size_t i = 0; i < m->shape.threads; i++) {
    char name[32];
    snprintf(name, sizeof name, "worker %zu", i);
    int pid = 100 + i % ST_MAX(m->shape.processes, 1);
    uint32_t process = st_builder_process(m->builder, &(stacktick_process){pid, "program"}, 0);
    st_builder_thread(m->builder, &(stacktick_profile_thread){process, 100 + i, name});
  }
  for (size_t i = 0; i < m->shape.samples; i++) {
    size_t leaf = i < m->shape.stacks ? i : skewed_below(m, m->shape.stacks);
    // Weights differ by stack, so counting samples gives other shares.
    bool system = leaf % 7 == 1;
    uint64_t weight_us = system ? 4000 : 700 + random_below(seed, 600);
    time_ns += (weight_us + (random_below(seed, 200) ? 0 : 50000)) * ST_MICROSECOND;
    st_builder_sample(m->builder,
                      &(stacktick_sample){time_ns, weight_us * ST_MICROSECOND, m->leaves[leaf],
                                          leaf % m->shape.threads,
                                          .state = leaf % 11 == 2 ? STACKTICK_STATE_COLLECTING
                                                                  : STACKTICK_STATE_RUNNING,
                                          .flags = system ? STACKTICK_SAMPLE_IN_KERNEL : 0});
  }
}

stacktick_profile *made_up_profile(made_up_shape shape) {
  maker m = {shape, st_builder_create(), 16 + shape.stacks / 5,
             calloc(shape.stacks, sizeof *m.leaves)};
  stacktick_profile *profile = NULL;
  if (m.builder && m.leaves && add_stacks(&m)) {
    add_samples(&m);
    st_builder_end_part(m.builder, &(st_part){"program --made-up", .start_unix_ns = ST_SECOND,
                                              .interval_ns = ST_MILLISECOND});
    st_builder_finish(m.builder, &profile, NULL);
  } else {
    st_builder_destroy(m.builder);
  }
  free(m.leaves);
  ST_FREE(&m.callers);
  return profile;
}
