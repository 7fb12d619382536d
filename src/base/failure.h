#pragma once

#include <stacktick/error.h>

// Fills `failure`, which may be NULL, and returns `code`.
__attribute__((format(printf, 3, 4))) stacktick_error
st_fail(stacktick_failure *failure, stacktick_error code, const char *format, ...);

stacktick_error st_fail_no_memory(stacktick_failure *failure);
