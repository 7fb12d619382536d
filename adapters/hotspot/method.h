// A Java method's name, source file and lines.
#pragma once

#include "common/text.h"
#include "hotspot/jvm.h"

typedef struct st_method {
  uintptr_t pool, holder;
  uintptr_t body;            // its ConstMethod
  uintptr_t bytecode, lines; // addresses; `lines` is 0 without a line table
  uint32_t bytecode_size;    // 0 for a native method
} st_method;

// Returns false if `address` is not a Method.
bool st_method_read(const st_jvm_view *view, uintptr_t address, st_method *method);

bool st_method_is_named(const st_jvm_view *view, uintptr_t address, const char *name);

// Gives its origin, with strings in `names`, and the line of a bytecode index. Returns false if
// there is no room or name.
bool st_method_locate(const st_jvm_view *view, const st_method *method, uint32_t index,
                      st_text *names, stacktick_origin *origin, uint32_t *line);
