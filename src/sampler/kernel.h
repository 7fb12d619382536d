// What the kernel says of itself and of this process.
#pragma once

#include "core/session.h"

typedef struct st_status {
  bool traced;
  int seccomp_filters;
} st_status;

// All zeros where /proc is missing.
st_status st_kernel_status(void);

bool st_kernel_thread_is_runnable(int thread_id);

// Whether it is safe to try the clock's perf event on this kernel.
const _Atomic st_perf_access *st_kernel_perf_access(void);
