// flags: -static
// A busy thread is sent numbered signals. Each must arrive once, in order, with its value.
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum { SIGNALS = 20000 };
static volatile int next, disorder;

static void count(int signal, siginfo_t *info, void *context) {
  (void)context;
  disorder += signal != SIGRTMIN || info->si_value.sival_int != next++;
}

int main(void) {
  sigaction(SIGRTMIN, &(struct sigaction){.sa_sigaction = count, .sa_flags = SA_SIGINFO}, NULL);
  if (fork() == 0) {
    for (int i = 0; i < SIGNALS; i += sigqueue(getppid(), SIGRTMIN, (union sigval){i}) == 0)
      SPIN(20000);
    _exit(0);
  }
  while (waitpid(-1, NULL, WNOHANG) == 0)
    marker_work(100000);
  printf("%d signals, %d out of order\n", next, disorder);
  return 0;
}
