// Works, then sends itself SIGKILL; the parent must see death by that signal.
// A right profile survives and shows marker_work under main.
#include <signal.h>
#include <stdio.h>

#include "work.h"

int main(void) {
  marker_work(240000000);
  puts("raising SIGKILL");
  fflush(stdout);
  raise(SIGKILL);
  return 1;
}
