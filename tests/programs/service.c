// Works a little, in two functions at 75 and 25 percent, until its input ends. Then it prints its
// CPU time and their true shares. The line `late` moves all further work to a third function, and
// `crash` crashes. Each line is answered with the CPU time so far.
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "work.h"

__attribute__((noinline)) void serve_most(void) { SPIN(6000000); }
__attribute__((noinline)) void serve_rest(void) { SPIN(2000000); }
__attribute__((noinline)) void serve_late(void) { SPIN(8000001); }

static double timed(void (*work)(void)) {
  double start = cpu_seconds();
  work();
  return cpu_seconds() - start;
}

int main(void) {
  double most = 0, rest = 0;
  int late = 0;
  for (char line[4096];;) {
    if (late) {
      serve_late();
    } else {
      most += timed(serve_most);
      rest += timed(serve_rest);
    }
    if (poll(&(struct pollfd){0, POLLIN, 0}, 1, 5) <= 0)
      continue;
    if (!fgets(line, sizeof line, stdin))
      break;
    line[strcspn(line, "\n")] = '\0';
    late |= strcmp(line, "late") == 0;
    if (strcmp(line, "crash") == 0)
      raise(SIGSEGV);
    printf("%f\n", cpu_seconds());
    fflush(stdout);
  }
  printf("%f\n", cpu_seconds());
  printf("truth serve_most %f\ntruth serve_rest %f\n", most / (most + rest), rest / (most + rest));
}
