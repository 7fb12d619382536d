// Makes one allocation fail, in a test that is linked with --wrap for each wrapped call.
#pragma once

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

// The allocation that brings it to 0 fails.
static _Atomic long allocations_left;

static inline bool allocation_fails(void) {
  bool fails = allocations_left > 0 && --allocations_left == 0;
  if (fails)
    errno = ENOMEM;
  return fails;
}

#define WRAP(type, name, parameters, arguments, failed)                                            \
  type __real_##name parameters;                                                                   \
  type __wrap_##name parameters;                                                                   \
  type __wrap_##name parameters { return allocation_fails() ? failed : __real_##name arguments; }

#define WRAP_MALLOC_FAMILY                                                                         \
  WRAP(void *, malloc, (size_t size), (size), NULL)                                                \
  WRAP(void *, calloc, (size_t count, size_t size), (count, size), NULL)                           \
  WRAP(void *, realloc, (void *block, size_t size), (block, size), NULL)                           \
  WRAP(void *, reallocarray, (void *block, size_t count, size_t size), (block, count, size), NULL)
