// Looks at threads through /proc, which neither wakes nor interrupts them: to find those that are
// running, for ptrace, and to account for elapsed time.
#pragma once

#include "outside/state.h"

// Each thread that is due stands for the time since its last look. `last_ns` is that of the last
// call, and `final` makes all of them due.
void st_poll_threads(st_outside *outside, uint64_t last_ns, uint64_t now, bool final);
