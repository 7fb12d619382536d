// The chain of frame pointers alone: a function without a frame hides its caller.
#include "dart/machine.h"

const bool st_dart_machine_has_lines = false;

st_dart_object st_dart_code_register(const stacktick_registers *registers) {
  (void)registers;
  return 0;
}

bool st_dart_evaluate(stacktick_reader *reader, uintptr_t thread_pointer, uintptr_t pc,
                      uintptr_t *result) {
  (void)reader, (void)thread_pointer, (void)pc, (void)result;
  return false;
}

bool st_dart_falls_into(stacktick_reader *reader, uintptr_t address) {
  (void)reader, (void)address;
  return true;
}

uintptr_t st_dart_find_jump(stacktick_reader *reader, uintptr_t start, uintptr_t target) {
  (void)reader, (void)start, (void)target;
  return 0;
}

bool st_dart_step(st_dart_heap heap, stacktick_walk *walk, st_dart_frame frame) {
  (void)heap, (void)walk, (void)frame;
  return true;
}
