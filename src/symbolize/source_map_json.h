// Reads the JSON of a source map, as a stream, so that the sources' text takes no memory.
#pragma once

#include <stacktick/error.h>

#include "base/pool.h"

// A whole map, or one section of an index map. Its strings are in the pool.
typedef struct st_map_section {
  uint32_t line, column; // where it begins in the generated file, from 0
  const char *root;
  ST_VECTOR(const char *) sources; // NULL for one that is null
  ST_VECTOR(const char *) names;
  char *mappings;
} st_map_section;

typedef stacktick_error st_section_taker(void *context, st_map_section *section,
                                         stacktick_failure *failure);

// Hands each section to `take`.
stacktick_error st_source_map_read_json(const char *json, size_t size, st_pool *strings,
                                        st_section_taker *take, void *context,
                                        stacktick_failure *failure);
