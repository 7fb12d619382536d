// An isolate whose code lies far from V8's builtins maps a copy of them close by. Only the original
// has symbols, so we look for both. Signal-safe. All zeros knows of neither.
#pragma once

#include "layout.h"

typedef struct st_v8_builtins {
  uintptr_t copy, original;
  size_t matched; // how much of the two is known to be the same
  int failures;
} st_v8_builtins;

// The address in the original for one in the copy, or else 0.
uintptr_t st_v8_builtins_translate(st_v8_builtins *builtins, stacktick_reader *reader,
                                   uintptr_t pc);

// Looks for a copy around `pc`, which is slow. Returns whether there is one.
bool st_v8_builtins_find(st_v8_builtins *builtins, stacktick_reader *reader,
                         const st_v8_layout *layout, uintptr_t pc);
