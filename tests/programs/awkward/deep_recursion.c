// Works at the bottom of a recursion 20,000 calls deep.
// A right profile shows marker_work under descend and still reaches main.
#include <stdio.h>

#include "work.h"

__attribute__((noinline)) int descend(int depth) {
  volatile int one = 1; // Read after the call, so every level keeps a frame.
  if (depth == 0) {
    marker_work(3000000);
    return 0;
  }
  int below = descend(depth - 1);
  return below + one;
}

int main(void) {
  long frames = 0;
  for (int i = 0; i < 100; i++)
    frames += descend(20000);
  printf("frames %ld\n", frames);
  return 0;
}
