// The stack of a thread that is blocked, and what it waits for.
#pragma once

#include "outside/state.h"

// Fills `thread->wait`. Returns false if the thread has run meanwhile.
bool st_wait_capture(st_watched_thread *thread, const st_activity *activity, uint64_t now);

// Writes a sample of that stack. A thread that is `woken` only waits for a CPU.
void st_wait_write(st_watched_thread *thread, uint64_t time_ns, uint64_t weight_ns, bool woken);
