// Steps that follow every register: the rare frames that a compact rule cannot describe.
#include "unwind/stepper.h"

// Bounds the catching up, since junk tables may lead it in circles.
enum { MAX_REPLAYED_FRAMES = 1 << 16 };

static void state_of(const st_position *position, st_machine_state *state) {
  const stacktick_registers *registers = &position->registers;
  state->known = 0;
  if (registers->ucontext)
    st_machine_state_from_context(state, (const char *)registers->ucontext + ST_CONTEXT_REGISTERS);
  state->pc = registers->pc;
  state->values[ST_REGISTER_SP] = registers->sp;
  state->values[ST_REGISTER_FP] = registers->fp;
  state->values[ST_REGISTER_RETURN] = ST_HAS_LINK_REGISTER ? registers->lr : registers->pc;
  state->known |= 1U << ST_REGISTER_SP | 1U << ST_REGISTER_FP;
  if (state->values[ST_REGISTER_RETURN])
    state->known |= 1U << ST_REGISTER_RETURN;
}

static st_position position_of(const st_machine_state *state, bool interrupted) {
  uintptr_t lr = ST_HAS_LINK_REGISTER && interrupted ? state->values[ST_REGISTER_RETURN] : 0;
  return (st_position){
      {state->pc, state->values[ST_REGISTER_SP], state->values[ST_REGISTER_FP], lr}, interrupted};
}

static st_outcome step_state(st_stepper *stepper, st_machine_state *state, bool *interrupted) {
  uintptr_t address = state->pc - !*interrupted;
  const st_unwind_module *module = st_stepper_module(stepper, address);
  st_function_entry entry;
  st_row row;
  if (!module || !st_tables_find(&module->tables, address, &entry) ||
      !st_row_at(&entry, address, &row))
    return ST_OUTCOME_INVALID;
  *interrupted = entry.is_signal_frame;
  return st_row_apply(&row, entry.return_register, &module->tables.frames, stepper->reader, state);
}

static bool catch_up(st_stepper *stepper, const stacktick_registers *goal) {
  st_machine_state *tracked = &stepper->tracked;
  if (!stepper->tracking) {
    state_of(&stepper->origin, tracked);
    stepper->tracked_interrupted = stepper->origin.interrupted;
    stepper->tracking = true;
  }
  for (int frames = 0; tracked->pc != goal->pc || tracked->values[ST_REGISTER_SP] != goal->sp;)
    if (++frames > MAX_REPLAYED_FRAMES ||
        step_state(stepper, tracked, &stepper->tracked_interrupted) != ST_OUTCOME_DONE)
      return false;
  return true;
}

st_step st_step_by_row(st_stepper *stepper, st_position *position) {
  st_machine_state state;
  state_of(position, &state);
  bool interrupted = position->interrupted;
  st_outcome outcome = step_state(stepper, &state, &interrupted);
  if (outcome == ST_OUTCOME_NEEDS_REGISTER && catch_up(stepper, &position->registers)) {
    state = stepper->tracked;
    interrupted = position->interrupted;
    outcome = step_state(stepper, &state, &interrupted);
  }
  if (outcome != ST_OUTCOME_DONE)
    return outcome == ST_OUTCOME_UNREADABLE ? STACKTICK_END_UNREADABLE : STACKTICK_END_NO_RULE;
  *position = position_of(&state, interrupted);
  return ST_STEPPED;
}

st_step st_step_over_signal(st_stepper *stepper, st_position *position) {
  uintptr_t saved[ST_CONTEXT_REGISTERS_SIZE / sizeof(uintptr_t)];
  uintptr_t context = position->registers.sp + ST_SIGNAL_FRAME_CONTEXT;
  if (!st_read(stepper->reader, context + ST_CONTEXT_REGISTERS, saved, sizeof saved))
    return STACKTICK_END_UNREADABLE;
  st_machine_state_from_context(&stepper->tracked, saved);
  stepper->tracking = stepper->tracked_interrupted = true;
  *position = position_of(&stepper->tracked, true);
  return ST_STEPPED;
}
