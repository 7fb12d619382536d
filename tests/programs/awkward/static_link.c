// flags: -static
// A statically linked program, which ignores LD_PRELOAD.
// A right profile shows marker_work under main.
#include <stdio.h>

#include "work.h"

int main(void) {
  marker_work(240000000);
  puts("done");
  return 0;
}
