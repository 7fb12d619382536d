#include "capture/descriptor_gate.h"

#include "core/futex.h"

static _Atomic int holders, shutters;
static _Atomic long holding_process;

bool st_gate_try_hold(void) {
  holding_process = ST_SYSCALL(SYS_getpid);
  holders++;
  if (!shutters)
    return true;
  holders--;
  return false;
}

void st_gate_release(void) { holders--; }

void st_gate_shut(void) {
  shutters++;
  // A child made without fork()'s handlers inherits the count, but not the threads behind it.
  while (holders && holding_process == ST_SYSCALL(SYS_getpid))
    st_pause();
}

void st_gate_reopen(void) { shutters--; }

void st_gate_reset_after_fork(void) { holders = shutters = 0; }
