// The lock over threads, samplers and taps. It nests. Signals are blocked while it is held, so the
// agent's wrappers can take it even when the program calls them from a handler.
#pragma once

void st_lock(void);
void st_unlock(void);
void st_lock_reset_after_fork(void);
