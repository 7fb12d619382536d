#include <stacktick/stack.h>
#include <time.h>

#include "core/macros.h"

uint64_t stacktick_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (uint64_t)now.tv_sec * ST_SECOND + (uint64_t)now.tv_nsec;
}
