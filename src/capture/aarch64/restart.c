#include "capture/restart.h"

#include "unwind/self.h"

#define SVC_0 0xd4000001U

// A signal that came just before the call looks the same, and could as well have come within it.
bool st_context_restarts(const ucontext_t *context, long *number, long *second_argument) {
  *number = (long)context->uc_mcontext.regs[8];
  *second_argument = (long)context->uc_mcontext.regs[1];
  st_self_reader memory;
  st_self_reader_init(&memory, 0, 0);
  uint32_t instruction;
  return stacktick_read(&memory.reader, context->uc_mcontext.pc, &instruction,
                        sizeof instruction) &&
         instruction == SVC_0;
}

void st_context_fail_call(ucontext_t *context, long result) {
  context->uc_mcontext.pc += sizeof(uint32_t);
  context->uc_mcontext.regs[0] = (unsigned long)result;
}
