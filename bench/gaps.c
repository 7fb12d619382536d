// Spins on the clock at the bottom of a stack 30 frames deep, and adds up the moments in which it
// did not run. Prints those as shares of the time: the short gaps, the long ones, and then the CPU
// time that its parent used meanwhile. Usage: gaps SECONDS
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { DEPTH = 30, SHORTEST_GAP_NS = 500, LONG_GAP_NS = 250000, SECOND = 1000000000 };

// The recorder reads symbols once, at its start.
enum { WARM_UP_SECONDS = 2 };

static int64_t gap_ns[2];

static int64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (int64_t)time.tv_sec * SECOND + time.tv_nsec;
}

// NOLINTNEXTLINE(misc-no-recursion): it builds the stack.
__attribute__((noinline)) static void spin(int depth, int64_t duration_ns) {
  if (depth) {
    spin(depth - 1, duration_ns);
    __asm__ volatile("");
    return;
  }
  gap_ns[0] = gap_ns[1] = 0;
  for (int64_t last = read_clock(CLOCK_MONOTONIC), end = last + duration_ns; last < end;) {
    int64_t gap = read_clock(CLOCK_MONOTONIC) - last;
    if (gap >= SHORTEST_GAP_NS)
      gap_ns[gap >= LONG_GAP_NS] += gap;
    last += gap;
  }
}

int main(int argc, char **argv) {
  clockid_t parent;
  if (argc != 2 || clock_getcpuclockid(getppid(), &parent))
    return EXIT_FAILURE;
  double duration_ns = strtod(argv[1], NULL) * SECOND;
  spin(DEPTH, WARM_UP_SECONDS * (int64_t)SECOND);
  int64_t parent_ns = read_clock(parent);
  spin(DEPTH, (int64_t)duration_ns);
  printf("%f %f %f\n", (double)gap_ns[0] / duration_ns, (double)gap_ns[1] / duration_ns,
         (double)(read_clock(parent) - parent_ns) / duration_ns);
  return EXIT_SUCCESS;
}
