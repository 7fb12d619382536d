// Spends 20 ms in a function whose name the build chooses.
#include <time.h>

static __attribute__((noinline)) void WORK(void) {
  for (clock_t end = clock() + CLOCKS_PER_SEC * 20 / 1000; clock() < end;)
    for (volatile int i = 0; i < 100000; i++)
      continue;
}

int main(void) {
  WORK();
  return 0;
}
