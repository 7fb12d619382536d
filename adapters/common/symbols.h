#pragma once

#include <stdint.h>

// The address of a function or variable that a loaded module exports, or 0. Unlike dlsym() it
// leaves dlerror() and the heap alone, and sees libraries opened with RTLD_LOCAL. Not signal-safe.
uintptr_t st_find_export(const char *name);
