// Adds ptrace stops to a thread's perf events, for what those cannot see: an interpreter's frames,
// a stack too deep to copy, and without privileges, system time. The events stay, to report its
// mappings and children.
#pragma once

#include "outside/state.h"

// Whether stops have taken the place of its events' sample at `time_ns`.
bool st_extra_stops_replace(st_watched_thread *thread, uint64_t time_ns);

// After each walk. `too_deep` is for a stack that a perf event cannot copy whole.
void st_extra_stops_note_walk(st_watched_thread *thread, stacktick_walk_end end, bool too_deep,
                              uint64_t now);

// Starts and ends stops for system time, by how much of it each thread spends. Once a round.
void st_extra_stops_update(st_outside *outside, uint64_t now);
