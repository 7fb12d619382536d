// Samples threads that end too soon for their perf events.
//
// An inherited event starts with a whole period on each CPU, and nothing can change it later. So
// while a program starts many threads for the time that it uses, those that start them get a
// second, quick event to hand down. A thread is sampled by that while it is young, and thinned out.
#pragma once

#include "outside/state.h"

// `parent` may be NULL.
void st_churn_birth(st_watched_thread *child, st_watched_thread *parent, uint64_t time_ns);
void st_churn_death(const st_watched_thread *thread);

// What a sample from the event with this id and period weighs, or 0 if it is to be left out.
uint64_t st_churn_weigh(st_watched_thread *thread, size_t buffer, uint32_t event_id,
                        uint64_t period_ns, uint64_t time_ns);

// For when the buffers have overflowed, which quick events make worse.
void st_churn_give_up(st_outside *outside);

// Once a round, after the buffers have been drained.
void st_churn_update(st_outside *outside);
