// Spends the milliseconds of CPU time that its two arguments give: in a function with two loops, at
// about 75 and 25 percent, and in another. It prints the share that the long loop really took.
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define SPIN(count)                                                                                \
  for (unsigned long x = 1, left = (count); left > 0; left--) {                                    \
    x = x * 6364136223846793005UL + 1;                                                             \
    __asm__ volatile("" : "+r"(x));                                                                \
  }

static double cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

__attribute__((noinline)) static void two_loops(double *spent) {
  double start = cpu_ms();
  SPIN(30000000) // the long loop: größer 😀
  double middle = cpu_ms();
  SPIN(10000000) // the short loop
  spent[0] += middle - start;
  spent[1] += cpu_ms() - middle;
}

__attribute__((noinline)) static void steady(double ms) {
  for (double end = cpu_ms() + ms; cpu_ms() < end;)
    SPIN(1000000)
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  double spent[2] = {0};
  while (spent[0] + spent[1] < strtod(argv[1], NULL))
    two_loops(spent);
  steady(strtod(argv[2], NULL));
  printf("%f\n", spent[0] / (spent[0] + spent[1]));
  return 0;
}
