// A growable array. All zeros is an empty one. What grows it yields false when memory runs out.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define ST_VECTOR(type)                                                                            \
  struct {                                                                                         \
    type *items;                                                                                   \
    size_t count, capacity;                                                                        \
  }

// Makes room for `extra` more items.
#define ST_RESERVE(vector, extra)                                                                  \
  ((vector)->capacity - (vector)->count >= (size_t)(extra) ||                                      \
   st_vector_grow((void *)&(vector)->items, &(vector)->capacity, (vector)->count, (extra),         \
                  sizeof((vector)->items[0])))

#define ST_PUSH(vector, ...)                                                                       \
  (ST_RESERVE(vector, 1) && ((vector)->items[(vector)->count] = (__VA_ARGS__), ++(vector)->count))

#define ST_FREE(vector)                                                                            \
  (free((void *)(vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

bool st_vector_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size);
