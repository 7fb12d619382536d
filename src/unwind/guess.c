// Steps out of code that has no unwind table. A caller is accepted only on evidence: a stack that
// is cut short is better than one with an invented frame.
#include "unwind/stepper.h"

// No frame is this large, so an fp further from sp holds something else.
enum { MAX_FRAME_SIZE = 16 << 20 };

st_step st_step_by_frame_pointer(st_stepper *stepper, st_position *position) {
  stacktick_registers *registers = &position->registers;
  if (registers->fp % sizeof(uintptr_t) || registers->fp - registers->sp > MAX_FRAME_SIZE ||
      !st_rule_apply(st_rule_frame_pointer(), stepper->reader, registers) ||
      !st_could_be_code(registers->pc))
    return STACKTICK_END_NO_RULE;
  position->interrupted = false;
  position->chained = true;
  return ST_STEPPED;
}

static bool is_return_address(st_stepper *stepper, uintptr_t address) {
  return st_could_be_code(address) &&
         (st_code_follows_call(stepper->reader, address) ||
          st_code_planted_at(stepper->reader, address) != ST_PLANTED_NOTHING);
}

static bool follow_frame_pointer(st_stepper *stepper, st_position *position) {
  st_position caller = *position;
  if (st_step_by_frame_pointer(stepper, &caller) != ST_STEPPED ||
      !is_return_address(stepper, caller.registers.pc))
    return false;
  *position = caller;
  return true;
}

static bool follow_exit(st_stepper *stepper, st_rule rule, st_position *position) {
  stacktick_registers caller = position->registers;
  if (!st_rule_is_offsets(rule) || !st_rule_apply(rule, stepper->reader, &caller) ||
      !is_return_address(stepper, caller.pc))
    return false;
  bool had_record = st_rule_to_fp(rule) == 8 && position->registers.fp == caller.sp - 16;
  *position = (st_position){caller, .chained = had_record};
  return true;
}

st_step st_step_by_code(st_stepper *stepper, st_position *position) {
  if (position->interrupted)
    st_code_skip_to_epilogue(stepper->reader, &position->registers);
  const st_position frame = *position;
  // A frame that realigns the stack hides its size, so a frame pointer leads to no sure sp.
  if (frame.chained && !frame.registers.fp)
    return STACKTICK_END_ROOT;
  if (frame.chained)
    return follow_frame_pointer(stepper, position) ? ST_STEPPED : STACKTICK_END_NO_RULE;
  st_code_exit way_out = st_code_find_exit(stepper->reader, frame.registers.pc, frame.interrupted);
  if (follow_exit(stepper, way_out.rule, position)) {
    position->chained |= way_out.in_prologue;
    return ST_STEPPED;
  }
  if (frame.interrupted && st_code_follows_clone(stepper->reader, frame.registers.pc))
    return STACKTICK_END_ROOT;
  return !way_out.frameless && follow_frame_pointer(stepper, position) ? ST_STEPPED
                                                                       : STACKTICK_END_NO_RULE;
}
