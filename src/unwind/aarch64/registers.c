#include "unwind/machine.h"

void stacktick_registers_from_ucontext(stacktick_registers *registers, const void *ucontext) {
  const mcontext_t *saved = &((const ucontext_t *)ucontext)->uc_mcontext;
  *registers = (stacktick_registers){.pc = saved->pc,
                                     .sp = saved->sp,
                                     .fp = saved->regs[ST_REGISTER_FP],
                                     .lr = saved->regs[ST_REGISTER_RETURN],
                                     .ucontext = ucontext};
}

void st_machine_state_from_context(st_machine_state *state, const void *context) {
  __builtin_memcpy(state->values, context, sizeof state->values);
  __builtin_memcpy(&state->pc, (const char *)context + sizeof state->values, sizeof state->pc);
  state->known = UINT32_MAX;
}
