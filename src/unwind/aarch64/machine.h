#pragma once

#include <signal.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

enum {
  ST_REGISTER_FP = 29,
  ST_REGISTER_RETURN = 30,
  ST_REGISTER_SP = 31,
  ST_REGISTER_COUNT = 32,
  ST_HAS_LINK_REGISTER = 1,

  // How a compact rule shares out its bits. fp is saved just below the return address, or not.
  ST_RULE_SIZE_BITS = 11,
  ST_RULE_RETURN_BITS = 11,
  ST_RULE_FP_BITS = 1,

  ST_SIGNAL_FRAME_CONTEXT = sizeof(siginfo_t), // from the signal trampoline's sp to the ucontext_t
  ST_CONTEXT_REGISTERS = offsetof(ucontext_t, uc_mcontext.regs),
  ST_CONTEXT_REGISTERS_SIZE = (ST_REGISTER_COUNT + 1) * sizeof(uint64_t) // x0 to x30, sp, pc
};

static inline uintptr_t st_strip_signature(uintptr_t return_address) {
  register uintptr_t lr __asm__("x30") = return_address;
  __asm__("hint #7" : "+r"(lr)); // xpaclri, which does nothing without pointer authentication
  return lr;
}
