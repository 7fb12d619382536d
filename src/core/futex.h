// Waits and wakes on a word, which may be shared between processes.
#pragma once

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

#include "core/macros.h"
#include "core/syscall.h"
#include "core/timespec.h"

// Returns at once unless the word is `expected`, and may return early.
static inline void st_futex_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns) {
  struct timespec timeout = st_timespec(timeout_ns);
  ST_SYSCALL(SYS_futex, word, FUTEX_WAIT, expected, &timeout);
}

static inline void st_futex_wake(_Atomic uint32_t *word) {
  ST_SYSCALL(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

// Lets another thread finish something brief. Yielding would starve one of lower priority.
static inline void st_pause(void) {
  struct timespec moment = st_timespec(20 * ST_MICROSECOND);
  ST_SYSCALL(SYS_nanosleep, &moment);
}
