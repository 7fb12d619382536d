// A process's threads, and their samples.
#pragma once

#include "record/process.h"

void st_samples_start_thread(st_process *process, int id);
void st_samples_end_thread(st_process *process, int id);
void st_samples_name_thread(st_process *process, int id, const char *name, bool chosen);

// Whether the agent has a clock on this thread, as far as the ring has been read.
bool st_samples_agent_has_thread(const st_process *process, int id);

// `frames` are the sample's own, innermost first. Returns false if it makes no sense.
bool st_samples_add(st_process *process, const st_sample_record *sample,
                    const stacktick_frame *frames, size_t count);

void st_samples_deinit(st_process *process);
