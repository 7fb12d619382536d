// V8's public code events name what reading its heap cannot: WebAssembly, and all code in a version
// whose layout we do not know. They cost time for each function compiled, so an isolate is asked
// for them only once a sample needs them. For the profiled process only.
#pragma once

#include <stacktick/stacktick.h>

// Returns false if this V8 does not export what it takes.
bool st_v8_events_init(stacktick_vm *vm);

// Has the calling thread's isolate report its code from its next interrupt check on: all of it, or
// only WebAssembly. This locks and allocates, and yet a signal handler may call it if it has
// interrupted generated code, which never runs inside the allocator or under V8's locks.
void st_v8_events_request(bool all);

// Whether the events have shown `pc` to be in the interpreter's entry. Signal-safe.
bool st_v8_events_in_interpreter(uintptr_t pc);
