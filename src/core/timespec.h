#pragma once

#include <stdint.h>
#include <time.h>

#include "core/macros.h"

static inline struct timespec st_timespec(uint64_t ns) {
  return (struct timespec){(time_t)(ns / ST_SECOND), (long)(ns % ST_SECOND)};
}

static inline uint64_t st_nanoseconds(struct timespec time) {
  return (uint64_t)time.tv_sec * ST_SECOND + (uint64_t)time.tv_nsec;
}
