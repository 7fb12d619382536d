// The methods, inlined in one another, that a place in compiled code belongs to.
#pragma once

#include "hotspot/code_cache.h"

// Calls that are inlined deeper count towards their callers.
enum { ST_MAX_SCOPES = 48 };

typedef struct st_scopes {
  size_t depth; // 0 if the debug data does not say
  bool placed;  // the innermost one's bytecode index holds too
  struct {
    uintptr_t method;
    uint32_t bytecode_index;
  } at[ST_MAX_SCOPES]; // outermost first
} st_scopes;

void st_scopes_find(const st_jvm_view *view, const st_blob *blob, uintptr_t site, st_scopes *out);
