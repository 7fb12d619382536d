// What the examples need to know of AArch64.
#pragma once

#include <stdint.h>
#include <string.h>
#include <ucontext.h>

enum { LOOP_OFFSET = 12, CALL_OFFSET = 20 };

// Writes `void function(void (*then)(void))`, which counts down from `turns` and calls `then`.
// Returns its length.
static inline size_t emit_function(void *at, uint32_t turns) {
  const uint32_t code[] = {
      0xa9bf7bfd, // stp x29, x30, [sp, #-16]!
      0x910003fd, // mov x29, sp
      0x180000c1, // ldr w1, turns
      0x71000421, // loop: subs w1, w1, #1
      0x54ffffe1, // b.ne loop
      0xd63f0000, // blr x0
      0xa8c17bfd, // ldp x29, x30, [sp], #16
      0xd65f03c0, // ret
      turns,
  };
  memcpy(at, code, sizeof code);
  return sizeof code;
}

// The registers that keep their values across calls.
enum { LASTING_REGISTERS = 10 };

static inline uintptr_t lasting_register(const ucontext_t *context, int index) {
  return context->uc_mcontext.regs[19 + index];
}
