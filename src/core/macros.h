#pragma once

#include <stddef.h>

#define ST_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define ST_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ST_MAX(a, b) ((a) > (b) ? (a) : (b))
#define ST_ROUND_UP(value, unit) (((value) + (unit)-1) / (unit) * (unit))
#define ST_CONTAINER_OF(pointer, type, member)                                                     \
  ((type *)(void *)((char *)(pointer)-offsetof(type, member)))
#define ST_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define ST_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define ST_MICROSECOND 1000ULL
#define ST_MILLISECOND 1000000ULL
#define ST_SECOND 1000000000ULL
