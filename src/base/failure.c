#include "base/failure.h"

#include <stdarg.h>
#include <stdio.h>

stacktick_error st_fail(stacktick_failure *failure, stacktick_error code, const char *format, ...) {
  if (!failure)
    return code;
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(failure->message, sizeof failure->message, format, arguments);
  va_end(arguments);
  return failure->code = code;
}

stacktick_error st_fail_no_memory(stacktick_failure *failure) {
  return st_fail(failure, STACKTICK_NO_MEMORY, "%s", stacktick_error_message(STACKTICK_NO_MEMORY));
}
