// The library keeps no descriptor, but holds one for some microseconds to map a perf event. A
// thread that closed or replaced it just then would have its own closed by us, and a fork would
// copy it. The gate keeps the two apart.
#pragma once

#include <stdbool.h>

// For the library. Returns false, without waiting, if it must not open a descriptor now.
bool st_gate_try_hold(void);
void st_gate_release(void);

// Around a call of the program's that could touch a descriptor which is not its own.
void st_gate_shut(void);
void st_gate_reopen(void);

void st_gate_reset_after_fork(void);
