#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "report/summary.h"
#include "report/tally.h"

typedef struct stack_samples {
  uint64_t innermost, callees;
} stack_samples;

// `by_module` has a row for each note, of which `modules` maps to the first with that module.
static void count(const stacktick_profile *profile, stack_samples *by_stack, const st_map *modules,
                  st_unnamed *by_module, st_trust *trust) {
  for (size_t i = 0; i < profile->sample_count; i++) {
    const stacktick_sample *sample = &profile->samples[i];
    __builtin_prefetch(&by_stack[st_stack_ahead(profile, i)]);
    if (profile->wall || !profile->threads[sample->thread].polled) {
      st_trust_count(trust, sample);
      by_stack[sample->stack].innermost++;
    }
  }
  for (size_t i = profile->stack_count; i--;) {
    const stacktick_stack *stack = &profile->stacks[i];
    const stacktick_function *function =
        &profile->functions[profile->locations[stack->location].function];
    uint64_t samples = by_stack[i].innermost + by_stack[i].callees;
    if (stack->caller != STACKTICK_NO_INDEX)
      by_stack[stack->caller].callees += samples;
    trust->frames += function->flags & STACKTICK_FUNCTION_CUT_SHORT ? 0 : samples;
    if ((function->flags & (STACKTICK_FUNCTION_UNNAMED | STACKTICK_FUNCTION_CUT_SHORT)) !=
        STACKTICK_FUNCTION_UNNAMED)
      continue;
    trust->unnamed_frames += samples;
    uint32_t row = st_map_get(modules, (uintptr_t)function->module);
    if (row != ST_ABSENT) {
      by_module[row].frames += samples;
      by_module[row].innermost_frames += by_stack[i].innermost;
    }
  }
}

bool st_profile_trust(const stacktick_profile *profile, st_trust *trust) {
  *trust = (st_trust){.duration_ns = profile->duration_ns,
                      .interval_ns = profile->interval_ns,
                      .cpu_ns = profile->cpu_ns,
                      .wall = profile->wall,
                      .cut_off = profile->cut_off,
                      .untimed = profile->untimed,
                      .imported = !*profile->architecture};
  memcpy(trust->lost, profile->lost, sizeof trust->lost);
  (void)snprintf(trust->unit, sizeof trust->unit, "%s", profile->unit);
  stack_samples *by_stack = calloc(profile->stack_count + 1, sizeof *by_stack);
  st_unnamed *by_module = calloc(profile->note_count + 1, sizeof *by_module);
  st_map modules = {0};
  bool sound = by_stack && by_module;
  for (uint32_t i = 0; i < profile->note_count && sound; i++)
    sound = st_map_intern(&modules, (uintptr_t)profile->notes[i].module, i) != ST_ABSENT;
  if (sound)
    count(profile, by_stack, &modules, by_module, trust);
  for (size_t i = 0; i < profile->note_count && sound; i++) {
    const stacktick_profile_note *note = &profile->notes[i];
    st_trust_note(trust, note->text,
                  *note->module ? &by_module[st_map_get(&modules, (uintptr_t)note->module)] : NULL);
  }
  st_map_deinit(&modules);
  free(by_module);
  free(by_stack);
  return sound;
}
