// The names of Node's workers. The kernel is told them only from Node 24 on, and only 15 bytes.
#pragma once

#include "layout.h"

// Finds the name that a thread was given as a worker. `top` is the stack pointer in its outermost
// frame. Signal-safe.
bool st_v8_worker_name(stacktick_reader *reader, const st_v8_layout *layout, uintptr_t top,
                       char *name, size_t size);
