// Opens the adapters' walkers on a process.
#pragma once

#include "outside/state.h"

// Looks for runtimes after each new library, and ever more rarely after that, since one may still
// be starting.
void st_runtimes_update(st_target *target, uint64_t now);

void st_runtimes_close(st_target *target);

// The TLS base of a glibc thread, or 0.
uintptr_t st_runtimes_thread_pointer(st_watched_thread *thread);

// Its address in any of the process's files, or 0.
uintptr_t st_runtimes_symbol(st_target *target, const char *name);
