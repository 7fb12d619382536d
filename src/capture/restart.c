#include "capture/restart.h"

#include <errno.h>

#include "core/futex.h"
#include "core/signals.h"

// These restart whatever the handler's flags.
static bool always_restarts(long number, long second_argument) {
  long operation = second_argument & FUTEX_CMD_MASK;
#ifdef SYS_fork
  if (number == SYS_fork || number == SYS_vfork)
    return true;
#endif
  return number == SYS_clone || number == SYS_clone3 || number == SYS_execve ||
         number == SYS_execveat || number == SYS_ptrace ||
         (number == SYS_futex && operation != FUTEX_WAIT && operation != FUTEX_WAIT_BITSET);
}

static bool restarts_for_our_flag(const ucontext_t *context) {
  long number, second_argument;
  return st_context_restarts(context, &number, &second_argument) &&
         !always_restarts(number, second_argument);
}

void st_undo_restart(ucontext_t *context) {
  if (restarts_for_our_flag(context))
    st_context_fail_call(context, -EINTR);
}

void st_undo_restart_if_interrupted(ucontext_t *context, int own_signal) {
  if (!restarts_for_our_flag(context))
    return;
  st_signal_set pending = 0;
  ST_SYSCALL(SYS_rt_sigpending, &pending, sizeof pending);
  pending &= ~(*st_signal_set_of(&context->uc_sigmask) | ST_SIGNAL_BIT(own_signal));
  for (; pending; pending &= pending - 1) {
    st_kernel_action action = st_kernel_action_of(__builtin_ctzl(pending) + 1);
    if (action.handler == SIG_DFL || action.handler == SIG_IGN)
      continue;
    if (!(action.flags & SA_RESTART))
      st_context_fail_call(context, -EINTR);
    return;
  }
}
