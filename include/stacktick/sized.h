// Structs that begin with `struct_size` grow at the end, by fields for which 0 is the default. A
// new field starts at the old size, never in the old padding. This is for libraries that take one.
#ifndef STACKTICK_SIZED_H
#define STACKTICK_SIZED_H

#include <stacktick/error.h>
#include <string.h>

// Copies a caller's struct, from whichever version of the headers, into this version's. It is
// refused only if it asks for something that this version lacks. Signal-safe.
static inline stacktick_error stacktick_sized_copy(void *own, size_t own_size, const void *given) {
  enum { LARGEST = 4096 };
  size_t size = given ? *(const size_t *)given : 0;
  if (!size || size > LARGEST || size % sizeof size)
    return STACKTICK_INVALID;
  for (size_t at = own_size; at < size; at++)
    if (((const char *)given)[at])
      return STACKTICK_TOO_NEW;
  if (size >= own_size)
    memcpy(own, given, own_size);
  else
    memcpy(memset(own, 0, own_size), given, size);
  return STACKTICK_OK;
}

#endif
