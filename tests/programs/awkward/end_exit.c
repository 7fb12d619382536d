// Works, then ends by _exit(3), which skips atexit handlers and destructors.
// A right profile survives and shows marker_work under main.
#include <stdio.h>
#include <unistd.h>

#include "work.h"

int main(void) {
  marker_work(240000000);
  puts("calling _exit");
  fflush(stdout);
  _exit(3);
}
