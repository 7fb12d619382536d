#include "profile/stack_copier.h"

#include "base/table.h"
#include "profile/builder_state.h"

uint32_t st_stack_copy_new(st_stack_copier *copier, uint32_t stack) {
  if (!copier->copies)
    copier->copies = st_table(copier->count, sizeof *copier->copies);
  if (!copier->copies) {
    st_builder_has_memory(copier->builder, false);
    return STACKTICK_NO_INDEX;
  }
  for (; stack != STACKTICK_NO_INDEX && !copier->copies[stack];
       stack = copier->stacks[stack].caller)
    if (!st_builder_has_memory(copier->builder, ST_PUSH(&copier->path, stack)))
      return STACKTICK_NO_INDEX;
  uint32_t copy = stack == STACKTICK_NO_INDEX ? copier->root : copier->copies[stack] - 1;
  while (copier->path.count) {
    stack = copier->path.items[--copier->path.count];
    copy = copier->extend(copier->context, copy, stack);
    copier->copies[stack] = copy + 1;
  }
  return copy;
}

void st_stack_copier_deinit(st_stack_copier *copier) {
  free(copier->copies);
  ST_FREE(&copier->path);
}
