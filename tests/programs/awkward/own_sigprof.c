// Runs its own 50 Hz SIGPROF timer and checks that it gets its own ticks and no others.
// A right profile shows marker_work under main for the whole run.
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <time.h>

#include "work.h"

static volatile sig_atomic_t ticks;

static void on_tick(int sig) { ticks += sig == SIGPROF; }

int main(void) {
  struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART}, old;
  struct itimerval every_20ms = {{0, 20000}, {0, 20000}}, off = {0};
  sigaction(SIGPROF, &action, &old);
  setitimer(ITIMER_PROF, &every_20ms, NULL);
  while (clock() < CLOCKS_PER_SEC)
    marker_work(20000000);
  setitimer(ITIMER_PROF, &off, NULL);
  printf("ticks %s\n", ticks < 20 ? "too few" : ticks > 100 ? "too many" : "as asked");
  sigaction(SIGPROF, &old, NULL);
  return 0;
}
