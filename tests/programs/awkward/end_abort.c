// Works, then ends by abort; the parent must see death by SIGABRT.
// A right profile survives and shows marker_work under main.
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

int main(void) {
  marker_work(240000000);
  puts("calling abort");
  fflush(stdout);
  abort();
}
