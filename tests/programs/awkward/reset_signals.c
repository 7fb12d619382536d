// Resets and blocks every signal through syscall(), as runtimes do, and drops its alternate stack.
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

int main(void) {
  const unsigned long default_action[4] = {0}, all = ~0UL;
  for (int number = 1; number <= 64; number++)
    syscall(SYS_rt_sigaction, number, default_action, NULL, sizeof all);
  marker_work(100000000);
  unsigned long seen = 0, pending = 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, NULL, sizeof all);
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  marker_work(200000000);
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &seen, sizeof all);
  syscall(SYS_rt_sigpending, &pending, sizeof all);
  printf("mask %lx pending %lx\n", seen, pending);
  return 0;
}
