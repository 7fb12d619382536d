// Source positions and inlined calls. The layouts here are those of the versions for which
// `has_lines` is set. Signal-safe.
#pragma once

#include "dart/code.h"

enum { ST_DART_MAX_INLINING = 24 };

// A function, and a place in it: a character offset in JIT code, a line in AOT code, and negative
// if unknown.
typedef struct st_dart_position {
  st_dart_object function;
  int32_t value;
} st_dart_position;

// The calls that are under way at `address`, outermost first. Returns how many, or 0 if the VM
// did not record them.
size_t st_dart_positions_at(st_dart_heap heap, st_dart_code code, uintptr_t address, bool in_call,
                            st_dart_position positions[ST_DART_MAX_INLINING]);

// Where a function begins, as a position's value.
int32_t st_dart_function_start(st_dart_heap heap, st_dart_object function);

// Sets only `line` and `column`.
stacktick_position st_dart_locate(st_dart_heap heap, st_dart_object script, int32_t value);

stacktick_tier st_dart_tier(st_dart_heap heap, st_dart_object code);
