// What a process's addresses mean: generated code first, then modules.
#pragma once

#include "record/process.h"

// The segment's site for a frame of a sample taken at `time_ns`.
uint32_t st_sites_find(st_process *process, stacktick_frame frame, uint64_t time_ns);

void st_sites_name_by_code(st_process *process, uint32_t site, const st_code *code,
                           uint64_t offset);

static inline bool st_sites_in_agent(const st_process *process, stacktick_frame frame) {
  uint64_t address = stacktick_frame_address(frame);
  return address >= process->agent.start && address < process->agent.end;
}

// The one site for all time that is spent in the agent itself.
uint32_t st_sites_agent(st_process *process);
