// Pairs the functions of two profiles, across rebuilds. Lines and addresses move, so functions
// match by name, and by file or module where a name is ambiguous.
#pragma once

#include <stacktick/profile.h>

#include "base/pool.h"

enum { ST_BEFORE, ST_AFTER, ST_SIDES };

typedef struct st_match {
  const char *name;
  const char *where; // the file, line or module, if the name is ambiguous; otherwise ""
} st_match;

typedef struct st_matching {
  ST_VECTOR(st_match) matches;
  uint32_t *match_of_function[ST_SIDES];
  st_pool strings, keys;
} st_matching;

// The profiles must outlive it. Returns false if memory runs out; call deinit either way.
bool st_matching_init(st_matching *matching, const stacktick_profile *const profiles[ST_SIDES]);
void st_matching_deinit(st_matching *matching);
