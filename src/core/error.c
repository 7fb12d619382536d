#include <stacktick/error.h>

const char *stacktick_error_message(stacktick_error error) {
  switch (error) {
#define MESSAGE_CASE(name, message)                                                                \
  case STACKTICK_##name:                                                                           \
    return message;
    STACKTICK_ERRORS(MESSAGE_CASE)
#undef MESSAGE_CASE
  }
  return "unknown error";
}
