// Signal masks and actions as the kernel has them, beneath libc and the agent's wrappers.
#pragma once

#include <signal.h>

#include "core/syscall.h"

typedef unsigned long st_signal_set;

#define ST_SIGNAL_BIT(number) ((st_signal_set)1 << ((number)-1))
#define ST_ALL_SIGNALS (~(st_signal_set)0)

typedef struct st_kernel_action {
  void (*handler)(int);
  unsigned long flags;
  void (*restorer)(void);
  st_signal_set mask;
} st_kernel_action;

// libc's sets are larger, but hold the kernel's first.
static inline st_signal_set *st_signal_set_of(const sigset_t *set) {
  return (st_signal_set *)set->__val;
}

// Returns the mask before.
static inline st_signal_set st_change_mask(int how, st_signal_set set) {
  st_signal_set before = 0;
  ST_SYSCALL(SYS_rt_sigprocmask, how, &set, &before, sizeof set);
  return before;
}

static inline st_kernel_action st_kernel_action_of(int number) {
  st_kernel_action action = {0};
  ST_SYSCALL(SYS_rt_sigaction, number, NULL, &action, sizeof action.mask);
  return action;
}

static inline void st_set_kernel_action(int number, const st_kernel_action *action) {
  ST_SYSCALL(SYS_rt_sigaction, number, action, NULL, sizeof action->mask);
}

// Sends the calling thread a signal that it has received, with the same details.
static inline void st_raise_again(const siginfo_t *info) {
  ST_SYSCALL(SYS_rt_tgsigqueueinfo, ST_SYSCALL(SYS_getpid), ST_SYSCALL(SYS_gettid), info->si_signo,
             info);
}
