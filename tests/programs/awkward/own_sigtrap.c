// Uses SIGTRAP itself in every way: handled, ignored, blocked and waited for, and at last fatal.
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "work.h"

static volatile sig_atomic_t traps, last_code;

static void on_trap(int number, siginfo_t *info, void *context) {
  (void)context;
  traps += number == SIGTRAP;
  last_code = info->si_code;
}

static void step(const char *name) {
  marker_work(30000000);
  sigset_t pending;
  sigpending(&pending);
  printf("%s: %d traps, code %d, pending %d\n", name, traps, last_code,
         sigismember(&pending, SIGTRAP));
  fflush(stdout);
}

int main(void) {
  sigset_t trap, none;
  sigemptyset(&none);
  sigemptyset(&trap);
  sigaddset(&trap, SIGTRAP);
  const struct sigaction handle = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
  sigaction(SIGTRAP, &handle, NULL);
  step("handled");
  raise(SIGTRAP);
  kill(getpid(), SIGTRAP);
  step("sent twice");
#ifdef __x86_64__
  __asm__ volatile("int3");
  step("breakpoint");
#endif

  sigprocmask(SIG_BLOCK, &trap, NULL);
  step("blocked");
  raise(SIGTRAP);
  step("sent while blocked");
  sigprocmask(SIG_UNBLOCK, &trap, NULL);
  step("unblocked");
  // Often enough that some tick falls just as one is sent.
  for (int i = 0; i < 5000; i++) {
    sigprocmask(SIG_BLOCK, &trap, NULL);
    raise(SIGTRAP);
    sigprocmask(SIG_UNBLOCK, &trap, NULL);
  }
  step("sent while blocked, many times");

  sigprocmask(SIG_BLOCK, &trap, NULL);
  kill(getpid(), SIGTRAP);
  sigsuspend(&none);
  step("suspended");
  int number;
  kill(getpid(), SIGTRAP);
  sigwait(&trap, &number);
  step("waited for");
  struct signalfd_siginfo info;
  raise(SIGTRAP);
  printf("read %zd\n", read(signalfd(-1, &trap, 0), &info, sizeof info));
  sigprocmask(SIG_SETMASK, &none, NULL);
  step("read");

  signal(SIGTRAP, SIG_IGN);
  raise(SIGTRAP);
  step("ignored");
  signal(SIGTRAP, SIG_DFL);
  step("default");
  raise(SIGTRAP);
  return 0;
}
