// Installs the samplers' signal handler while any is started. All under st_lock().
#pragma once

#include <signal.h>

// Returns the signal, or 0 on failure.
int st_handler_acquire(void);
void st_handler_release(void);

// A perf event on this thread has gone, but may have fired just before.
void st_handler_expect_straggler(int thread_id);

// From our handler, runs one of the program's as the kernel would have. Needs no lock.
void st_handler_run(struct sigaction *installed, siginfo_t *info, ucontext_t *context);

// For the agent, which installs this action for SIGTRAP itself, for good.
struct sigaction st_handler_action(void);
void st_handler_pin(void (*foreign)(int number, siginfo_t *info, void *ucontext));

void st_handler_reset_after_fork(void);
