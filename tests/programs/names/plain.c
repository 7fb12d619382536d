#include "probe.h"

#define TEN(code) code code code code code code code code code code

// Once the linker has dropped this, its debug data covers the addresses of everything else.
__attribute__((visibility("hidden"))) void dropped(volatile int *counter);
void dropped(volatile int *counter) { TEN(TEN(TEN(*counter += 1; *counter *= 77777;))) }

static INLINED void both_ways(probe_function *probe, int call_line) {
  PROBE("both_ways", call_line);
}

static INLINED void middle(probe_function *probe, int call_line) {
  PROBE("middle", call_line);
  both_ways(probe, __LINE__);
}

// Its unused and constant arguments invite GCC to clone it.
static OUTLINED void cloned(probe_function *probe, int unused, int constant) {
  (void)unused;
  PROBE("cloned", constant);
}

static OUTLINED __attribute__((cold)) void rarely(probe_function *probe) { PROBE("rarely", 0); }

static OUTLINED void with_cold_part(probe_function *probe) {
  static volatile int always = 1;
  if (always) {
    rarely(probe);
    PROBE("with_cold_part", 0);
  }
  PROBE("with_cold_part", 0);
}

void __inner_name(probe_function *probe);
OUTLINED void __inner_name(probe_function *probe) { PROBE("public_name", 0); }
void public_name(probe_function *probe) __attribute__((weak, alias("__inner_name")));

void visit(probe_function *probe) {
  void (*volatile outlined)(probe_function *, int) = both_ways;
  PROBE("visit", 0);
  middle(probe, __LINE__);
  outlined(probe, 0);
  cloned(probe, 1, 0);
  with_cold_part(probe);
  __inner_name(probe);
  __asm__ volatile("");
}
