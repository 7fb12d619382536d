// Sets errno, spins without any call that could change it, and checks that it is still the same.
// A right profile shows marker_work under main with nearly all the time.
#include <errno.h>
#include <stdio.h>

#include "work.h"

int main(void) {
  volatile int *error = &errno;
  int changed = 0;
  for (int i = 0; i < 3000; i++) {
    *error = 1000 + i;
    marker_work(100000);
    changed += *error != 1000 + i;
  }
  printf("errno changed %d times\n", changed);
  return 0;
}
