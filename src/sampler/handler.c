#include "sampler/handler.h"

#include "capture/dispatch.h"
#include "capture/restart.h"
#include "core/signals.h"
#include "sampler/kernel.h"

enum { MAX_STRAGGLERS = 256 };
// A thread that has run this long since its event went has been through the kernel's exit path.
#define SETTLED_NS (200 * ST_MICROSECOND)

typedef struct straggler {
  int thread_id;
  uint64_t cpu_ns;
} straggler;

static int users, installed_signal;
static bool pinned;
static struct sigaction previous;
static straggler stragglers[MAX_STRAGGLERS];
static int straggler_count;

extern void __tsan_init(void) __attribute__((weak));

void st_handler_run(struct sigaction *installed, siginfo_t *info, ucontext_t *context) {
  struct sigaction action = *installed;
  if (action.sa_flags & SA_RESETHAND)
    installed->sa_handler = SIG_DFL;
  if (!(action.sa_flags & SA_RESTART) && info->si_code <= 0)
    st_undo_restart(context);
  st_change_mask(SIG_SETMASK,
                 *st_signal_set_of(&context->uc_sigmask) | *st_signal_set_of(&action.sa_mask) |
                     (action.sa_flags & SA_NODEFER ? 0 : ST_SIGNAL_BIT(info->si_signo)));
  if (action.sa_flags & SA_SIGINFO)
    action.sa_sigaction(info->si_signo, info, context);
  else
    action.sa_handler(info->si_signo);
}

static void pass_to_previous(int number, siginfo_t *info, void *ucontext) {
  bool ignored = previous.sa_handler == SIG_IGN;
  bool from_instruction = number == SIGTRAP && info->si_code > 0; // which cannot be ignored
  if (previous.sa_handler == SIG_DFL || (ignored && from_instruction)) {
    st_set_kernel_action(number, &(st_kernel_action){.handler = SIG_DFL});
    st_raise_again(info);
  } else if (!ignored) {
    st_handler_run(&previous, info, ucontext);
  }
}

struct sigaction st_handler_action(void) {
  struct sigaction action = {.sa_sigaction = st_dispatch_signal,
                             .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
  // libc's own signals too, so that a thread is never cancelled in the middle of a sample.
  *st_signal_set_of(&action.sa_mask) = ST_ALL_SIGNALS;
  return action;
}

static void install(void) {
  // A debugger stops at each SIGTRAP, and ThreadSanitizer runs its handler inside its own runtime.
  int number = __tsan_init || st_kernel_status().traced ? SIGPROF : SIGTRAP;
  struct sigaction action = st_handler_action();
  st_foreign_signal = pass_to_previous;
  if (sigaction(number, NULL, &previous) == 0 && sigaction(number, &action, NULL) == 0)
    installed_signal = number;
}

// An event's signal is sent when its thread next leaves the kernel, which a preempted one has yet
// to do. Without our handler, that signal would kill the process.
static void await_stragglers(void) {
  while (straggler_count) {
    const straggler *next = &stragglers[straggler_count - 1];
    if (st_thread_cpu_ns(next->thread_id) - next->cpu_ns < SETTLED_NS &&
        st_kernel_thread_is_runnable(next->thread_id))
      st_pause();
    else
      straggler_count--;
  }
}

static void uninstall(void) {
  await_stragglers();
  struct sigaction current, ignore = {.sa_handler = SIG_IGN};
  if (sigaction(installed_signal, NULL, &current) == 0 &&
      current.sa_sigaction == st_dispatch_signal) {
    // Ignoring a signal discards it wherever it is pending.
    sigaction(installed_signal, &ignore, NULL);
    sigaction(installed_signal, &previous, NULL);
  }
  installed_signal = 0;
}

int st_handler_acquire(void) {
  if (!installed_signal)
    install();
  users += installed_signal != 0;
  return installed_signal;
}

void st_handler_release(void) {
  if (--users == 0 && !pinned)
    uninstall();
}

void st_handler_expect_straggler(int thread_id) {
  if (pinned || thread_id == ST_SYSCALL(SYS_gettid))
    return;
  if (straggler_count == MAX_STRAGGLERS)
    await_stragglers();
  stragglers[straggler_count++] = (straggler){thread_id, st_thread_cpu_ns(thread_id)};
}

void st_handler_pin(void (*foreign)(int number, siginfo_t *info, void *ucontext)) {
  st_foreign_signal = foreign;
  installed_signal = SIGTRAP;
  pinned = true;
}

void st_handler_reset_after_fork(void) {
  users = straggler_count = 0;
  if (installed_signal && !pinned)
    uninstall();
}
