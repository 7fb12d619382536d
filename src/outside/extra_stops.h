// Adds ptrace stops to a thread's perf events, for what those cannot see: an interpreter's frames,
// a stack too deep to copy, and without privileges, system time. The events stay, to report its
// mappings and children.
#pragma once

#include "outside/state.h"

// Whether stops have taken the place of its events' sample at `time_ns`.
bool st_extra_stops_replace(st_watched_thread *thread, uint64_t time_ns);

// A sample has found a stack that is too deep for perf events.
void st_extra_stops_note_depth(st_watched_thread *thread, uint64_t now);

// Starts and ends stops for system time, by how much of it each thread spends. Once a round.
void st_extra_stops_update(st_outside *outside, uint64_t now);
