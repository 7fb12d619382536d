#include <stacktick/stack.h>
#include <time.h>

#include "core/macros.h"
#include "core/timespec.h"

uint64_t stacktick_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return st_nanoseconds(now);
}
