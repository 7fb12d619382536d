// Walks the stack of another process's thread, and writes samples of it.
#pragma once

#include "outside/memory.h"

// Readies the thread's process for a walk, which may take a while. Returns false if it has no ring.
bool st_sample_prepare(st_watched_thread *thread, uint64_t now);

// Writes frames to the sampler's `frames`, after the `kernel_frames` that are there. `copy` is as
// for st_memory_begin(). Returns false if the sample must be dropped.
bool st_sample_walk(st_watched_thread *thread, const stacktick_registers *registers,
                    const st_stack_copy *copy, size_t kernel_frames, stacktick_sample_info *info);

// Writes a sample of CPU time with the sampler's `frames`.
void st_sample_write(const st_watched_thread *thread, const stacktick_sample_info *info,
                     uint64_t time_ns, uint64_t weight_ns, bool in_kernel);
