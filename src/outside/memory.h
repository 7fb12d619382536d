// Reads the memory of one process at a time, for one walk at a time.
#pragma once

#include "outside/state.h"

typedef struct st_memory st_memory;

// NULL if memory runs out. free() ends it.
st_memory *st_memory_create(void);

// What the kernel copied of a stack at the moment of a sample.
typedef struct st_stack_copy {
  const void *bytes;
  size_t size;
  bool cut_short;
  const uint64_t *callers; // as far as frame pointers led, which may be astray
  size_t caller_count;
} st_stack_copy;

// Starts a walk from `sp`. With no `copy` the thread is not running, and is read as it is now.
stacktick_reader *st_memory_begin(st_target *target, uintptr_t sp, const st_stack_copy *copy,
                                  uintptr_t thread_pointer);

// Returns how many bytes could be read.
size_t st_memory_read_some(int thread, uintptr_t address, void *out, size_t size);
bool st_memory_read_now(int thread, uintptr_t address, void *out, size_t size);

bool st_memory_write(int thread, uintptr_t address, const void *bytes, size_t size);
