// Where functions begin, by their unwind tables, which stripping leaves in place.
#pragma once

#include "symbolize/section.h"
#include "unwind/tables.h"

// All zeros is one that has not been read yet.
typedef struct st_extents {
  bool read;
  st_tables tables;
  st_section frames;
  void *index;
} st_extents;

void st_extents_deinit(st_extents *extents);

// Fails if no table covers `address`.
bool st_extents_find(st_extents *extents, const st_elf *image, uint64_t address, uint64_t *start);
