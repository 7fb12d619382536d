// The calls through which a program can reach past the other wrappers, or make ours harmful.
#include <linux/seccomp.h>
#include <stdarg.h>

#include "agent/agent.h"
#include "agent/real.h"
#include "agent/trap.h"
#include "agent/wrap_signals.h"
#include "capture/descriptor_gate.h"

enum { ARGUMENTS = 6 };

// As libc does, this takes all that a call could have, whether or not they were passed.
static void take_arguments(va_list list, long *arguments, int count) {
  for (int i = 0; i < count; i++)
    arguments[i] = va_arg(list, long);
}

// A seccomp filter may kill the process for any call of ours. libseccomp probes with a NULL one.
static bool installs_filter(long number, const long *arguments) {
  int operation = (int)arguments[0];
  if (number == SYS_prctl)
    return operation == PR_SET_SECCOMP && (arguments[1] == SECCOMP_MODE_STRICT || arguments[2]);
  return number == SYS_seccomp && (operation == SECCOMP_SET_MODE_STRICT
                                       ? !(int)arguments[1]
                                       : operation == SECCOMP_SET_MODE_FILTER && arguments[2]);
}

ST_WRAPPER int prctl(int option, ...) {
  long a[ARGUMENTS] = {option};
  va_list list;
  va_start(list, option);
  take_arguments(list, a + 1, 4);
  va_end(list);
  if (installs_filter(SYS_prctl, a))
    st_agent_stand_down();
  return real()->prctl(option, a[1], a[2], a[3], a[4]);
}

// The tracer would see each tick as a stop.
ST_WRAPPER long ptrace(enum __ptrace_request request, ...) {
  long a[3];
  va_list list;
  va_start(list, request);
  take_arguments(list, a, 3);
  va_end(list);
  if (request == PTRACE_TRACEME)
    st_agent_stand_down();
  return real()->ptrace(request, (pid_t)a[0], a[1], a[2]);
}

// A program that uses the call to probe memory passes a `how` that is none.
static bool is_mask_change(int how) {
  return how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
}

ST_WRAPPER long syscall(long sysno, ...) {
  long a[ARGUMENTS];
  va_list list;
  va_start(list, sysno);
  take_arguments(list, a, ARGUMENTS);
  va_end(list);

  bool signals = st_trap_is_ours() && a[3] == sizeof(st_signal_set);
  if (sysno == SYS_rt_sigaction && signals && (int)a[0] == SIGTRAP)
    return st_raw_trap_action((void *)a[1], (void *)a[2]);
  if (sysno == SYS_rt_sigprocmask && signals && is_mask_change((int)a[0]))
    return st_raw_sigprocmask((int)a[0], (void *)a[1], (void *)a[2]);
  if (sysno == SYS_sigaltstack && st_trap_is_ours())
    return sigaltstack((void *)a[0], (void *)a[1]);
  if (sysno == SYS_execve && st_trap_is_ours())
    return execve((void *)a[0], (void *)a[1], (void *)a[2]);
  if (installs_filter(sysno, a) || (sysno == SYS_ptrace && a[0] == PTRACE_TRACEME))
    st_agent_stand_down();
  if (sysno != SYS_close && sysno != SYS_close_range && sysno != SYS_dup3)
    return real()->syscall(sysno, a[0], a[1], a[2], a[3], a[4], a[5]);
  st_gate_shut();
  long result = real()->syscall(sysno, a[0], a[1], a[2]);
  st_gate_reopen();
  return result;
}
