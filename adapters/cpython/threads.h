// Finds a thread's Python frames. Signal-safe.
#pragma once

#include "cpython/runtime.h"

// A thread has a state, and so a chain of frames, in each interpreter that it has entered.
enum { ST_PYTHON_MAX_CHAINS = 3 };

typedef struct st_python_top {
  uintptr_t frame;  // the innermost _PyInterpreterFrame
  uintptr_t cframe; // up to 3.12
} st_python_top;

// Returns how many chains the walk's thread has.
size_t st_python_find_tops(st_python *python, const stacktick_walk *walk,
                           st_python_top tops[ST_PYTHON_MAX_CHAINS]);
