// The calls that can close a descriptor which the program never opened.
#include "agent/real.h"
#include "capture/descriptor_gate.h"

static void reopen_gate(const char *scope) {
  (void)scope;
  st_gate_reopen();
}

// A thread that is cancelled in one leaves the gate shut, and clocks then run on kernel ticks.
#define SHUT_GATE_FOR_SCOPE                                                                        \
  __attribute__((cleanup(reopen_gate), unused)) const char scope = (st_gate_shut(), 0)

ST_WRAPPER int close(int fd) {
  SHUT_GATE_FOR_SCOPE;
  return real()->close(fd);
}

ST_WRAPPER int dup2(int fd, int fd2) {
  SHUT_GATE_FOR_SCOPE;
  return real()->dup2(fd, fd2);
}

ST_WRAPPER int dup3(int fd, int fd2, int flags) {
  SHUT_GATE_FOR_SCOPE;
  return real()->dup3(fd, fd2, flags);
}

ST_WRAPPER int close_range(unsigned fd, unsigned max_fd, int flags) {
  SHUT_GATE_FOR_SCOPE;
  return real()->close_range(fd, max_fd, flags);
}

ST_WRAPPER void closefrom(int lowfd) {
  SHUT_GATE_FOR_SCOPE;
  real()->closefrom(lowfd);
}
