// Follows which module or generated code lies where in a process. Those that return a bool return
// false for an event that makes no sense.
#pragma once

#include "record/process.h"

// A `path` of NULL says that the range is empty now.
bool st_layout_load_module(st_process *process, const st_mapping *mapping, const char *path);

bool st_layout_add_code(st_process *process, const void *payload, size_t size);
bool st_layout_move_code(st_process *process, uint64_t from, uint64_t to);
void st_layout_remove_code(st_process *process, uint64_t start);

// After a lost event, any of the code could be gone, so all of it is forgotten.
void st_layout_note_lost_events(st_process *process, uint32_t lost_events);
