// Go runs its scheduler, collector, signal handlers and foreign calls on a stack of the thread's,
// apart from the goroutine's. Only frame pointers lead from one to the other.
#pragma once

#include "outside/memory.h"

// Completes a walk in the sampler's `frames` that ended in Go code, at `last`, short of the root.
void st_go_complete_stack(st_target *target, stacktick_reader *reader, const st_stack_copy *copy,
                          const stacktick_registers *last, stacktick_sample_info *info);

bool st_go_is_at(st_target *target, uintptr_t address);
