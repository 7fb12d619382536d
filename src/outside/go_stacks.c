#include "outside/go_stacks.h"

#include <string.h>

#include "outside/regions.h"
#include "unwind/memory.h"

enum { MOST_CALLERS = 512 };

// "" for an address that is not in Go code.
static const char *function_at(st_target *target, uintptr_t address) {
  st_address_range memo = {0};
  st_unwind_module module;
  if (!st_regions_find_module(&target->space, address, &memo, &module))
    return "";
  const st_code_region *region = st_regions_find(target, address);
  return st_code_file_go_function(region->file, address - region->bias);
}

bool st_go_is_at(st_target *target, uintptr_t address) { return *function_at(target, address); }

// A thread's own stack begins with one of these. Any frame pointer there is left over.
static bool starts_stack(const char *function) {
  static const char *const names[] = {"runtime.mstart", "runtime.mcall", "runtime.rt0_go",
                                      "runtime.clone", "runtime.morestack"};
  for (size_t i = 0; i < ST_COUNT(names); i++)
    if (strcmp(function, names[i]) == 0)
      return true;
  return false;
}

static size_t follow_frame_pointers(stacktick_reader *reader, uintptr_t fp, uint64_t *callers) {
  size_t count = 0;
  for (uint64_t record[2]; count < MOST_CALLERS && st_read(reader, fp, record, sizeof record);) {
    fp = record[0];
    callers[count++] = record[1];
  }
  return count;
}

// The kernel's chain starts at the sample, so the walk has met its first part.
static size_t count_already_walked(const uint64_t *callers, size_t count,
                                   const stacktick_frame *frames, size_t frame_count) {
  size_t met = 0;
  for (size_t i = 0; i < frame_count && met < count; i++)
    met += stacktick_frame_address(frames[i]) == callers[met];
  return met;
}

void st_go_complete_stack(st_target *target, stacktick_reader *reader, const st_stack_copy *copy,
                          const stacktick_registers *last, stacktick_sample_info *info) {
  const char *function = function_at(target, last->pc);
  if (starts_stack(function))
    info->end = STACKTICK_END_ROOT;
  if (!*function || info->end == STACKTICK_END_ROOT)
    return;
  stacktick_frame *frames = target->outside->frames;
  uint64_t found[MOST_CALLERS];
  const uint64_t *callers = copy ? copy->callers : found;
  size_t count = copy ? copy->caller_count : follow_frame_pointers(reader, last->fp, found);
  size_t met = copy ? count_already_walked(callers, count, frames, info->frame_count) : 0;
  // A chain is believed only if it leads through Go code to where goroutines begin.
  size_t end = met;
  for (function = "."; end < count && *function && strcmp(function, "runtime.goexit") != 0; end++)
    function = function_at(target, callers[end] - 1);
  if (strcmp(function, "runtime.goexit") != 0 || info->frame_count + end - met > ST_MAX_FRAMES)
    return;
  for (size_t i = met; i < end; i++)
    frames[info->frame_count++] = stacktick_frame_make(STACKTICK_FRAME_RETURN, callers[i]);
  info->end = STACKTICK_END_ROOT;
}
