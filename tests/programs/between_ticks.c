// Runs between the kernel's ticks and sleeps across them, so that they charge its time to whoever
// shares its CPU. It ends with its parent.
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

static long nanoseconds(struct timespec time) { return time.tv_sec * 1000000000 + time.tv_nsec; }

static long now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return nanoseconds(time);
}

int main(void) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  struct timespec resolution;
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  for (long tick = nanoseconds(resolution);;) {
    long start = (now(CLOCK_MONOTONIC) / tick + 1) * tick + tick / 8;
    struct timespec waking = {start / 1000000000, start % 1000000000};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &waking, NULL);
    while (now(CLOCK_MONOTONIC) < start + tick / 3)
      continue;
  }
}
