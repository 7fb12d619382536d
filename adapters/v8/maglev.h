// The Maglev compiler of Node 24 keeps no source positions. But at each point where its code can be
// deoptimised, it says which bytecode each of the inlined functions has reached. Signal-safe.
#pragma once

#include "code.h"

typedef struct st_v8_activation {
  st_v8_object shared;
  int32_t offset; // in its bytecode
} st_v8_activation;

// Finds them, outermost first, for the first such point from the code's offset on. Returns how many
// there are, or 0 if there is no such point nearby.
size_t st_v8_maglev_activations(st_v8_heap *heap, const st_v8_code *code,
                                st_v8_activation *activations, size_t limit);
