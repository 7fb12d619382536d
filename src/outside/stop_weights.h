// What a ptrace stop stands for. Threads are looked at at random moments of elapsed time, so one
// that is found on a CPU stands for the time between looks, however short its life.
#pragma once

#include "outside/state.h"

// Starts a round of looks that was planned for `planned_ns`, after waking at `woke_ns`.
void st_stop_round_begin(st_stop_round *round, uint64_t planned_ns, uint64_t woke_ns);

// Each time that a wait for stops has ended.
void st_stop_round_hear(st_stop_round *round);

// Whether this round is to stop the thread if it is running.
bool st_stop_is_due(st_watched_thread *thread);

// Just after the thread has been asked to stop.
void st_stop_note_request(st_watched_thread *thread);

// For a thread that was seen stopped at `now`. 0 if the stop is no fair sample.
uint64_t st_stop_weigh(st_watched_thread *thread, bool in_kernel, uint64_t now);
