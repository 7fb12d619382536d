// The processes and threads that the sampler watches, and the rings that it writes them to.
#pragma once

#include "outside/state.h"

st_target *st_roster_target(const st_outside *outside, int pid);
st_watched_thread *st_roster_thread(const st_outside *outside, int id);

// Returns the thread if it is known. NULL if memory runs out. `parent` is the process's.
st_watched_thread *st_roster_add(st_outside *outside, int pid, int id, int parent);

// The last thread takes its place in `threads`, and a process goes with its last thread.
void st_roster_remove(st_watched_thread *thread, bool ended);

// Forgets all about the program that the process ran until `time_ns`.
void st_target_restart(st_target *target, uint64_t time_ns);

// Gives the process a ring, if it has none or a stale one. Returns false if none is left.
bool st_target_bind(st_target *target);

// Adds a line to the summary.
void st_target_note(st_target *target, const char *line);

// Sends the thread's name to its process's ring, now and then.
void st_thread_send_name(st_watched_thread *thread, uint64_t now);

int st_thread_inner_id(st_watched_thread *thread);
