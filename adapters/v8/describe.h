// Describes one place in code to the recorder: its function, line and inlined calls. Signal-safe.
//
// The place goes by an address made from a hash of that description. So the collector can move the
// real code, or reuse its address, and there is nothing to tell the recorder.
#pragma once

#include "code.h"
#include "workspace.h"

typedef struct st_v8_place {
  stacktick_tier tier;
  st_v8_object shared;    // NULL for a stub or a regular expression
  st_v8_object bytecode;  // unless it is optimised
  int32_t offset;         // in the bytecode, if it is interpreted
  const st_v8_code *code; // unless it is interpreted, or the address is not known
  st_v8_object pattern;   // for a regular expression
} st_v8_place;

// Returns the hash, or 0 if the place cannot be read.
uint64_t st_v8_describe(stacktick_walk *walk, st_v8_workspace *workspace, const st_v8_place *place);

static inline bool st_v8_is_described(stacktick_walk *walk, uint64_t content) {
  return stacktick_walk_knows(walk, st_address_of_key(content), content);
}
