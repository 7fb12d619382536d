#pragma once

#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum {
  ST_REGISTER_FP = 6,
  ST_REGISTER_SP = 7,
  ST_REGISTER_RETURN = 16,
  ST_REGISTER_COUNT = 17,
  ST_HAS_LINK_REGISTER = 0,

  // How a compact rule shares out its bits. The return address is always the frame's last word.
  ST_RULE_SIZE_BITS = 16,
  ST_RULE_RETURN_BITS = 1,
  ST_RULE_FP_BITS = 6,

  ST_SIGNAL_FRAME_CONTEXT = 0, // from the signal trampoline's sp to the ucontext_t
  ST_CONTEXT_REGISTERS = offsetof(ucontext_t, uc_mcontext.gregs),
  ST_CONTEXT_REGISTERS_SIZE = (REG_RIP + 1) * sizeof(greg_t)
};

static inline uintptr_t st_strip_signature(uintptr_t return_address) { return return_address; }
