// A process's threads, and their samples.
#pragma once

#include "record/process.h"

void st_samples_start_thread(st_process *process, int id);
void st_samples_end_thread(st_process *process, int id);
void st_samples_name_thread(st_process *process, int id, const char *name, bool chosen);

// `frames` are the sample's own, innermost first. Returns false if it makes no sense.
bool st_samples_add(st_process *process, const st_sample_record *sample,
                    const stacktick_frame *frames, size_t count);

bool st_samples_add_running(st_process *process, const st_running_record *running);

void st_samples_deinit(st_process *process);
