// Blocks every signal and collects them with sigwait and signalfd; only its own SIGRTMAX may come.
// A right profile shows marker_work under main.
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "work.h"

int main(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  int fd = signalfd(-1, &all, 0), own = 0, foreign = 0;
  for (int i = 0; i < 20; i++) {
    marker_work(15000000);
    kill(getpid(), SIGRTMAX); // Delivered last, so any other pending signal is seen first.
    for (int sig = 0; sig != SIGRTMAX; foreign += sig != SIGRTMAX) {
      struct signalfd_siginfo info;
      if (i % 2)
        sigwait(&all, &sig);
      else if (read(fd, &info, sizeof info) == sizeof info)
        sig = info.ssi_signo;
      else
        return 1;
    }
    own++;
  }
  printf("own signals %d, foreign signals %s\n", own, foreign ? "seen" : "none");
  return 0;
}
