#include "capture/restart.h"

enum { SYSCALL_SIZE = 2 };

// The instruction leaves the address after itself in rcx and the flags in r11.
bool st_context_restarts(const ucontext_t *context, long *number, long *second_argument) {
  const greg_t *registers = context->uc_mcontext.gregs;
  *number = registers[REG_RAX];
  *second_argument = registers[REG_RSI];
  return registers[REG_RCX] == registers[REG_RIP] + SYSCALL_SIZE &&
         registers[REG_R11] == registers[REG_EFL];
}

void st_context_fail_call(ucontext_t *context, long result) {
  context->uc_mcontext.gregs[REG_RIP] += SYSCALL_SIZE;
  context->uc_mcontext.gregs[REG_RAX] = result;
}
