#pragma once

#include <sys/syscall.h>

// Returns the kernel's result, which is a negated error number on failure. Unlike libc's wrappers
// it keeps errno, is no cancellation point, and cannot be interposed.
long st_syscall6(long number, long a, long b, long c, long d, long e, long f);

#define ST_SYSCALL(...) ST_SYSCALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define ST_SYSCALL_PADDED(number, a, b, c, d, e, f, ...)                                           \
  st_syscall6(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
