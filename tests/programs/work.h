// CPU work for the programs that the tests profile.
#pragma once

#include <time.h>

#define SPIN(n)                                                                                    \
  for (unsigned long x = 1, left = (n); left > 0; left--) {                                        \
    x = x * 6364136223846793005UL + 1;                                                             \
    __asm__ volatile("" : "+r"(x));                                                                \
  }

static inline double cpu_seconds(void) {
  struct timespec t;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &t);
  return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

// A million rounds take about a millisecond.
__attribute__((noinline, unused)) static void marker_work(long rounds) { SPIN(rounds); }
