// Copies stacks into a builder as samples ask for them, each node once, so that the profile holds
// no stack without a sample at or below it.
#pragma once

#include "base/vector.h"
#include "profile/builder.h"

typedef struct st_stack_copier {
  st_builder *builder;
  const stacktick_stack *stacks;
  size_t count;
  uint32_t root; // what outermost frames are called from
  // Returns the copy of node `stack`, given the copy of its caller.
  uint32_t (*extend)(void *context, uint32_t caller, uint32_t stack);
  void *context;

  uint32_t *copies; // 1 + the copy, or 0
  ST_VECTOR(uint32_t) path;
} st_stack_copier;

uint32_t st_stack_copy_new(st_stack_copier *copier, uint32_t stack);

static inline uint32_t st_stack_copy(st_stack_copier *copier, uint32_t stack) {
  return copier->copies && copier->copies[stack] ? copier->copies[stack] - 1
                                                 : st_stack_copy_new(copier, stack);
}

static inline void st_stack_prefetch(const st_stack_copier *copier, uint32_t stack) {
  if (copier->copies)
    __builtin_prefetch(&copier->copies[stack]);
}

void st_stack_copier_deinit(st_stack_copier *copier);
