// Errors. The libraries never print, exit or abort.
#ifndef STACKTICK_ERROR_H
#define STACKTICK_ERROR_H

#define STACKTICK_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

#define STACKTICK_ERRORS(X)                                                                        \
  X(OK, "no error")                                                                                \
  X(NO_MEMORY, "out of memory")                                                                    \
  X(INVALID, "invalid argument")                                                                   \
  X(WRONG_STATE, "not possible in the current state")                                              \
  X(NOT_FOUND, "not found")                                                                        \
  X(LIMIT, "past a stated limit")                                                                  \
  X(FULL, "the buffer is full")                                                                    \
  X(SYSTEM, "a system call failed")                                                                \
  X(IO, "cannot read or write")                                                                    \
  X(MALFORMED, "malformed input")                                                                  \
  X(TOO_NEW, "written by a newer version of stacktick")

typedef enum stacktick_error {
#define STACKTICK_ERROR_CODE(name, message) STACKTICK_##name,
  STACKTICK_ERRORS(STACKTICK_ERROR_CODE)
#undef STACKTICK_ERROR_CODE
} stacktick_error;

// A code with its particulars, such as the file and the place. Calls accept NULL for one.
typedef struct stacktick_failure {
  stacktick_error code;
  char message[508];
} stacktick_failure;

// Returns a static string. Signal-safe.
STACKTICK_API const char *stacktick_error_message(stacktick_error error);

#ifdef __cplusplus
}
#endif
#endif
