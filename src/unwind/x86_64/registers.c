#include "unwind/machine.h"

void stacktick_registers_from_ucontext(stacktick_registers *registers, const void *ucontext) {
  const greg_t *saved = ((const ucontext_t *)ucontext)->uc_mcontext.gregs;
  *registers = (stacktick_registers){
      .pc = saved[REG_RIP], .sp = saved[REG_RSP], .fp = saved[REG_RBP], .ucontext = ucontext};
}

void st_machine_state_from_context(st_machine_state *state, const void *context) {
  static const uint8_t places[ST_REGISTER_COUNT] = {
      REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
      REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  const greg_t *saved = context;
  for (int number = 0; number < ST_REGISTER_COUNT; number++)
    state->values[number] = saved[places[number]];
  state->pc = saved[REG_RIP];
  state->known = (1U << ST_REGISTER_COUNT) - 1;
}
