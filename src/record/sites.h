// What a process's addresses mean: generated code first, then modules. Those that return a bool
// return false for an event that makes no sense.
#pragma once

#include "record/process.h"

// A `path` of NULL says that the range is empty now.
bool st_sites_load_module(st_process *process, const st_mapping *mapping, const char *path);

bool st_sites_add_code(st_process *process, const void *payload, size_t size);
bool st_sites_move_code(st_process *process, uint64_t from, uint64_t to);
void st_sites_remove_code(st_process *process, uint64_t start);

// After a lost event, any of the code could be gone, so all of it is forgotten.
void st_sites_note_lost_events(st_process *process, uint32_t lost_events);

// The segment's site for a frame of a sample taken at `time_ns`.
uint32_t st_sites_find(st_process *process, stacktick_frame frame, uint64_t time_ns);

// Names sites from the perf map or jitdump file, as far as the runtime has written it.
void st_sites_name_from_files(st_process *process, bool ended);

static inline bool st_sites_in_agent(const st_process *process, stacktick_frame frame) {
  uint64_t address = stacktick_frame_address(frame);
  return address >= process->agent.start && address < process->agent.end;
}

// The one site for all time that is spent in the agent itself.
uint32_t st_sites_agent(st_process *process);

void st_sites_end_segment(st_process *process);
void st_sites_deinit(st_process *process);
