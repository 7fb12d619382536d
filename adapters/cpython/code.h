// Turns code objects into frames. Signal-safe.
#pragma once

#include "cpython/runtime.h"

// The code object that a walk met last. Neighbouring frames tend to share it, or its file.
typedef struct st_python_code {
  uintptr_t address, filename;
  uint64_t identity, filename_hash;
  uintptr_t size; // of its bytecode; 0 for the interpreter's own glue, which tracebacks omit
} st_python_code;

// Pushes a frame for a copy of a _PyInterpreterFrame. Returns false if that holds no sound code
// object, or if the walk is full.
bool st_python_push(const st_python *python, stacktick_walk *walk, const uint8_t *frame,
                    st_python_code *last);
