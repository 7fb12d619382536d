// Decides who samples each thread's CPU time: its agent, perf events, or ptrace.
#pragma once

#include "outside/state.h"

// Whether the first perf event, which can be slow or fatal, has been tried elsewhere.
bool st_assign_is_ready(const st_outside *outside, uint64_t now);

// Starts sampling a thread from outside. If nothing works, sets both errors and returns false.
bool st_assign_outside(st_watched_thread *thread, int *perf_error, int *trace_error);

// Gives a child of ours perf events, if it can have them, that start with its next program.
void st_assign_before_exec(st_outside *outside, int pid);

// Decides for the threads that are undecided, as far as can be told yet.
void st_assign_threads(st_outside *outside, uint64_t now);

// Tells the summary, once for each program, why it is not sampled.
void st_assign_note_refusal(st_watched_thread *thread, int perf_error, int trace_error);
