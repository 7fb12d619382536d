// Ends sooner than the first perf event of an idle machine opens.
#include "work.h"

int main(void) {
  while (cpu_seconds() < 0.012)
    marker_work(1000000);
  return 0;
}
