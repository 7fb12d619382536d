// The signal calls as a program makes them through syscall().
#pragma once

#include "core/signals.h"

long st_raw_sigprocmask(int how, const st_signal_set *set, st_signal_set *old);
long st_raw_trap_action(const st_kernel_action *action, st_kernel_action *old);
