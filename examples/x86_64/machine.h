// What the examples need to know of x86-64.
#pragma once

#include <stdint.h>
#include <string.h>
#include <ucontext.h>

enum { LOOP_OFFSET = 9, CALL_OFFSET = 13 };

// Writes `void function(void (*then)(void))`, which counts down from `turns` and calls `then`.
// Returns its length.
static inline size_t emit_function(void *at, uint32_t turns) {
  static const uint8_t code[] = {
      0x55,                   // push %rbp
      0x48, 0x89, 0xe5,       // mov %rsp, %rbp
      0xb8, 0,    0,    0, 0, // mov $turns, %eax
      0xff, 0xc8,             // loop: dec %eax
      0x75, 0xfc,             // jnz loop
      0xff, 0xd7,             // call *%rdi
      0x5d,                   // pop %rbp
      0xc3,                   // ret
  };
  memcpy(at, code, sizeof code);
  memcpy((char *)at + 5, &turns, sizeof turns);
  return sizeof code;
}

// The registers that keep their values across calls.
enum { LASTING_REGISTERS = 6 };

static inline uintptr_t lasting_register(const ucontext_t *context, int index) {
  static const int names[] = {REG_R12, REG_R13, REG_R14, REG_R15, REG_RBX, REG_RBP};
  return context->uc_mcontext.gregs[names[index]];
}
