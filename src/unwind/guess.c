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
  return ST_STEPPED;
}

static bool is_return_address(st_stepper *stepper, uintptr_t address) {
  return st_could_be_code(address) &&
         (st_code_follows_call(stepper->reader, address) ||
          st_code_planted_at(stepper->reader, address) != ST_PLANTED_NOTHING);
}

// Go plants the address of its exit routine under each goroutine, with a zero frame pointer.
static bool ends_chain(st_stepper *stepper, const stacktick_registers *caller) {
  return caller->fp == 0 && st_stepper_rule(stepper, caller->pc, false) == ST_RULE_NO_TABLE;
}

st_step st_step_by_code(st_stepper *stepper, st_position *position, bool chained) {
  const stacktick_registers frame = position->registers;
  // A call through a bad pointer faults before the callee has done anything.
  st_code_exit way_out = {
      st_rule_make(ST_RULE_FROM_SP, ST_HAS_LINK_REGISTER ? 0 : 8, ST_HAS_LINK_REGISTER ? 0 : 8, 0),
      true};
  if (frame.pc || !position->interrupted)
    way_out = st_code_find_exit(stepper->reader, frame.pc);
  if (st_rule_kind(way_out.rule) == ST_RULE_FROM_SP) {
    if (st_rule_apply(way_out.rule, stepper->reader, &position->registers) &&
        is_return_address(stepper, position->registers.pc)) {
      position->interrupted = false;
      return ST_STEPPED;
    }
    if (position->interrupted && st_code_follows_clone(stepper->reader, frame.pc))
      return STACKTICK_END_ROOT;
    if (way_out.certain && !chained)
      return STACKTICK_END_NO_RULE;
    position->registers = frame;
  }
  if (chained && frame.fp == 0)
    return STACKTICK_END_ROOT;
  const stacktick_registers *caller = &position->registers;
  return st_step_by_frame_pointer(stepper, position) == ST_STEPPED &&
                 (is_return_address(stepper, caller->pc) || ends_chain(stepper, caller))
             ? ST_STEPPED
             : STACKTICK_END_NO_RULE;
}
