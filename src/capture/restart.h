// When two signals meet a waiting system call, the first handler decides whether it restarts.
// Ours comes first and always restarts, which would swallow the EINTR that the program's own
// signal is there to cause.
#pragma once

#include <stdbool.h>
#include <ucontext.h>

// Another tick, of `own_signal`, may have become pending during this one, and does not count.
void st_undo_restart_if_interrupted(ucontext_t *context, int own_signal);

// Makes a call that was about to restart fail with EINTR.
void st_undo_restart(ucontext_t *context);

// For each architecture: whether the kernel has wound `context` back to a system call, and which.
bool st_context_restarts(const ucontext_t *context, long *number, long *second_argument);
void st_context_fail_call(ucontext_t *context, long result);
