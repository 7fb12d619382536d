// Works in a thread that libc knows nothing of, and as much in the main thread.
// A right profile gives foreign_work and known_work the printed shares, and counts neither twice.
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

static _Alignas(16) char stack[64 << 10];
static double foreign_seconds;

__attribute__((noinline)) static void foreign_work(void) { SPIN(900000000); }
__attribute__((noinline)) static void known_work(void) { SPIN(899000000); }

static int foreign_main(void *unused) {
  foreign_work();
  foreign_seconds = cpu_seconds();
  return unused != NULL;
}

int main(void) {
  static volatile int running = 1;
  if (clone(foreign_main, stack + sizeof stack,
            CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD | CLONE_CHILD_CLEARTID,
            NULL, NULL, NULL, &running) < 0)
    return 1;
  known_work();
  double known_seconds = cpu_seconds(), total;
  while (running)
    syscall(SYS_futex, &running, FUTEX_WAIT, 1, NULL);
  total = known_seconds + foreign_seconds;
  printf("truth foreign_work %.4f\ntruth known_work %.4f\n", foreign_seconds / total,
         known_seconds / total);
  return 0;
}
