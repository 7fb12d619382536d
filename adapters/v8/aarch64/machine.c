#include "v8/machine.h"

const bool st_v8_machine_known = false;

st_v8_registers st_v8_registers_of(const stacktick_registers *registers) {
  (void)registers;
  return (st_v8_registers){0};
}

bool st_v8_frameless_caller(stacktick_reader *reader, const stacktick_registers *frame,
                            stacktick_registers *caller) {
  (void)reader, (void)frame, (void)caller;
  return false;
}

bool st_v8_entering_caller(stacktick_reader *reader, uintptr_t start,
                           const stacktick_registers *frame, stacktick_registers *caller) {
  (void)reader, (void)start, (void)frame, (void)caller;
  return false;
}

st_v8_step st_v8_step_over(stacktick_reader *reader, uintptr_t pc) {
  (void)reader, (void)pc;
  return (st_v8_step){0};
}

bool st_v8_has_keys(void) { return false; }
uint32_t st_v8_open_keys(void) { return 0; }
void st_v8_restore_keys(uint32_t keys) { (void)keys; }
