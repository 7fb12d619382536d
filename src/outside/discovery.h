// Finds the threads of the recorded processes and of their descendants.
#pragma once

#include "outside/state.h"

// Adds the threads of a process. Returns NULL if it has none left.
st_target *st_discovery_add_process(st_outside *outside, int pid);

// Goes through every process on the machine.
void st_discovery_scan_all(st_outside *outside);

// Takes the agents' notices, and looks at the ids that the kernel has given out since the last
// call.
void st_discovery_update(st_outside *outside, uint64_t now);

// For a thread that can no longer be read or stopped, which may have ended.
void st_discovery_lose(st_watched_thread *thread, int error);

// Drops the threads that have ended unnoticed.
void st_discovery_sweep(st_outside *outside);
