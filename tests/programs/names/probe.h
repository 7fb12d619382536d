// A library under test calls its probe from known places, and says what each should be named.
#pragma once

// `call_line` is where the function was inlined, or 0 if it was not.
typedef void probe_function(const char *name, int line, int call_line);

#define INLINED inline __attribute__((always_inline))
#define OUTLINED __attribute__((noinline))

// The barrier keeps the call from becoming a jump.
#define PROBE(name, call_line)                                                                     \
  do {                                                                                             \
    probe(name, __LINE__, call_line);                                                              \
    __asm__ volatile("");                                                                          \
  } while (0)

#ifdef __cplusplus
extern "C"
#endif
    void
    visit(probe_function *probe);
