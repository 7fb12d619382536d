// Hides a ptrace stop from a call that it has cut short, such as a long write to a pipe.
//
// The thread is sent on to make a second call for the rest, from a few instructions in the unused
// end of its vDSO. They add up the two counts and put its registers back, so nothing depends on our
// being there when that call ends.
#pragma once

#include <sys/user.h>

#include "outside/state.h"

// For a stopped thread that leaves a call with a count. Returns whether `registers` have changed.
bool st_remainder_arrange(st_watched_thread *thread, struct user_regs_struct *registers);

// If a thread is in such a second call, gives the place of its first.
void st_remainder_see_through(const st_target *target, uintptr_t *pc, uintptr_t *sp);
