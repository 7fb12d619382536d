// Call frame instructions: DWARF 5, section 6.4.2.
#include "unwind/row.h"

#include "unwind/memory.h"

enum {
  CFA_NOP,
  CFA_SET_LOC,
  CFA_ADVANCE_LOC1,
  CFA_ADVANCE_LOC2,
  CFA_ADVANCE_LOC4,
  CFA_OFFSET_EXTENDED,
  CFA_RESTORE_EXTENDED,
  CFA_UNDEFINED,
  CFA_SAME_VALUE,
  CFA_REGISTER,
  CFA_REMEMBER_STATE,
  CFA_RESTORE_STATE,
  CFA_DEF_CFA,
  CFA_DEF_CFA_REGISTER,
  CFA_DEF_CFA_OFFSET,
  CFA_DEF_CFA_EXPRESSION,
  CFA_EXPRESSION,
  CFA_OFFSET_EXTENDED_SF,
  CFA_DEF_CFA_SF,
  CFA_DEF_CFA_OFFSET_SF,
  CFA_VAL_OFFSET,
  CFA_VAL_OFFSET_SF,
  CFA_VAL_EXPRESSION,
  CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
  CFA_AARCH64_NEGATE_RA_STATE,
  CFA_GNU_ARGS_SIZE,
  CFA_GNU_NEGATIVE_OFFSET_EXTENDED,
  // These hold an operand in their low six bits.
  CFA_ADVANCE_LOC = 0x40,
  CFA_OFFSET = 0x80,
  CFA_RESTORE = 0xc0
};

enum { MAX_REMEMBERED = 4, NO_REGISTER = 0xff };

typedef struct interpreter {
  const st_function_entry *entry;
  st_scanner code;
  uintptr_t location;
  st_row *row, initial, remembered[MAX_REMEMBERED];
  size_t remembered_count;
} interpreter;

static int32_t narrow(interpreter *run, uint64_t value) {
  if ((int64_t)value != (int32_t)value)
    st_scan_fail(&run->code);
  return (int32_t)value;
}

static void save(interpreter *run, uint64_t number, st_saved_how how, uint64_t operand) {
  if (number >= ST_REGISTER_COUNT)
    return;
  run->row->how[number] = how;
  run->row->operand[number] = narrow(run, operand);
}

static void restore(interpreter *run, uint64_t number) {
  if (number < ST_REGISTER_COUNT)
    save(run, number, run->initial.how[number], run->initial.operand[number]);
}

static uint64_t scan_offset(interpreter *run, bool is_signed) {
  return st_scan_leb128(&run->code, is_signed) * run->entry->data_alignment;
}

static size_t skip_expression(interpreter *run) {
  size_t offset = run->code.at;
  st_scan_skip(&run->code, st_scan_unsigned(&run->code));
  return offset;
}

static void set_frame_register(interpreter *run) {
  uint64_t number = st_scan_unsigned(&run->code);
  run->row->frame_register = ST_MIN(number, NO_REGISTER);
  run->row->frame_expression = 0;
}

// The instructions whose first operand is the register that they are about.
static void run_register_instruction(interpreter *run, uint8_t opcode) {
  uint64_t number = st_scan_unsigned(&run->code);
  switch (opcode) {
  case CFA_OFFSET_EXTENDED:
  case CFA_OFFSET_EXTENDED_SF:
    save(run, number, ST_SAVED_AT_OFFSET, scan_offset(run, opcode == CFA_OFFSET_EXTENDED_SF));
    break;
  case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
    save(run, number, ST_SAVED_AT_OFFSET, -scan_offset(run, false));
    break;
  case CFA_VAL_OFFSET:
  case CFA_VAL_OFFSET_SF:
    save(run, number, ST_SAVED_IS_OFFSET, scan_offset(run, opcode == CFA_VAL_OFFSET_SF));
    break;
  case CFA_RESTORE_EXTENDED:
    restore(run, number);
    break;
  case CFA_UNDEFINED:
    save(run, number, ST_SAVED_NOWHERE, 0);
    break;
  case CFA_SAME_VALUE:
    save(run, number, ST_SAVED_UNCHANGED, 0);
    break;
  case CFA_REGISTER:
    save(run, number, ST_SAVED_IN_REGISTER, st_scan_unsigned(&run->code));
    break;
  case CFA_EXPRESSION:
    save(run, number, ST_SAVED_AT_EXPRESSION, skip_expression(run));
    break;
  case CFA_VAL_EXPRESSION:
    save(run, number, ST_SAVED_IS_EXPRESSION, skip_expression(run));
    break;
  default:
    st_scan_fail(&run->code);
  }
}

static void run_instruction(interpreter *run, uint8_t opcode) {
  st_scanner *code = &run->code;
  st_row *row = run->row;
  switch (opcode < CFA_ADVANCE_LOC ? opcode : opcode & 0xc0) {
  case CFA_ADVANCE_LOC:
    run->location += (opcode & 0x3f) * run->entry->code_alignment;
    break;
  case CFA_ADVANCE_LOC1:
    run->location += st_scan_fixed(code, 1) * run->entry->code_alignment;
    break;
  case CFA_ADVANCE_LOC2:
    run->location += st_scan_fixed(code, 2) * run->entry->code_alignment;
    break;
  case CFA_ADVANCE_LOC4:
    run->location += st_scan_fixed(code, 4) * run->entry->code_alignment;
    break;
  case CFA_SET_LOC:
    run->location = st_scan_pointer(code, run->entry->pointer_encoding);
    break;
  case CFA_OFFSET:
    save(run, opcode & 0x3f, ST_SAVED_AT_OFFSET, scan_offset(run, false));
    break;
  case CFA_RESTORE:
    restore(run, opcode & 0x3f);
    break;
  case CFA_REMEMBER_STATE:
    if (run->remembered_count == MAX_REMEMBERED)
      st_scan_fail(code);
    else
      run->remembered[run->remembered_count++] = *row;
    break;
  case CFA_RESTORE_STATE:
    if (run->remembered_count == 0)
      st_scan_fail(code);
    else
      *row = run->remembered[--run->remembered_count];
    break;
  case CFA_DEF_CFA:
    set_frame_register(run);
    row->frame_offset = narrow(run, st_scan_unsigned(code));
    break;
  case CFA_DEF_CFA_SF:
    set_frame_register(run);
    row->frame_offset = narrow(run, scan_offset(run, true));
    break;
  case CFA_DEF_CFA_REGISTER:
    set_frame_register(run);
    break;
  case CFA_DEF_CFA_OFFSET:
    row->frame_offset = narrow(run, st_scan_unsigned(code));
    break;
  case CFA_DEF_CFA_OFFSET_SF:
    row->frame_offset = narrow(run, scan_offset(run, true));
    break;
  case CFA_DEF_CFA_EXPRESSION:
    row->frame_expression = narrow(run, skip_expression(run));
    break;
  case CFA_GNU_ARGS_SIZE:
    st_scan_unsigned(code);
    break;
  case CFA_NOP:
  case CFA_AARCH64_NEGATE_RA_STATE: // every return address is stripped, signed or not
  case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
    break;
  default:
    run_register_instruction(run, opcode);
  }
}

static bool run_until(interpreter *run, const st_scanner *code, uintptr_t address) {
  run->code = *code;
  while (run->code.at < run->code.end && run->location <= address)
    run_instruction(run, st_scan_fixed(&run->code, 1));
  return !run->code.failed;
}

bool st_row_at(const st_function_entry *entry, uintptr_t address, st_row *row) {
  interpreter run;
  run.entry = entry;
  run.location = entry->start;
  run.row = row;
  run.remembered_count = 0;
  run.initial = *row = (st_row){.frame_register = NO_REGISTER};
  if (entry->return_register >= ST_REGISTER_COUNT ||
      !run_until(&run, &entry->common_instructions, address))
    return false;
  run.initial = *row;
  return run_until(&run, &entry->instructions, address);
}

static st_outcome recover(const st_row *row, unsigned number, const st_span *frames,
                          stacktick_reader *reader, const st_machine_state *state,
                          uintptr_t frame_address, uintptr_t *value) {
  st_saved_how how = row->how[number];
  int32_t operand = row->operand[number];
  if (how == ST_SAVED_UNCHANGED || how == ST_SAVED_IN_REGISTER)
    return st_machine_value(state, how == ST_SAVED_UNCHANGED ? number : (uint32_t)operand, value);
  *value = how == ST_SAVED_NOWHERE ? 0 : frame_address + operand;
  st_outcome outcome = ST_OUTCOME_DONE;
  if (how == ST_SAVED_AT_EXPRESSION || how == ST_SAVED_IS_EXPRESSION)
    outcome = st_evaluate(frames, operand, state, reader, &frame_address, value);
  if (outcome == ST_OUTCOME_DONE && (how == ST_SAVED_AT_OFFSET || how == ST_SAVED_AT_EXPRESSION))
    return st_read_word(reader, *value, value) ? ST_OUTCOME_DONE : ST_OUTCOME_UNREADABLE;
  return outcome;
}

st_outcome st_row_apply(const st_row *row, unsigned return_register, const st_span *frames,
                        stacktick_reader *reader, st_machine_state *state) {
  uintptr_t frame_address = 0;
  st_outcome outcome =
      row->frame_expression
          ? st_evaluate(frames, row->frame_expression, state, reader, NULL, &frame_address)
          : st_machine_value(state, row->frame_register, &frame_address);
  if (outcome != ST_OUTCOME_DONE)
    return outcome;
  if (!row->frame_expression)
    frame_address += row->frame_offset;
  if (!ST_HAS_LINK_REGISTER && row->how[return_register] == ST_SAVED_UNCHANGED)
    return ST_OUTCOME_INVALID;

  st_machine_state caller = {0};
  for (unsigned number = 0; number < ST_REGISTER_COUNT; number++) {
    outcome = recover(row, number, frames, reader, state, frame_address, &caller.values[number]);
    if (outcome == ST_OUTCOME_DONE)
      caller.known |= 1U << number;
    else if (number == return_register || number == ST_REGISTER_SP ||
             (number == ST_REGISTER_FP && outcome == ST_OUTCOME_NEEDS_REGISTER))
      return outcome;
  }
  // A table may still name the slot of a popped fp, which a copy of the stack does not hold.
  if (!(caller.known >> ST_REGISTER_FP & 1))
    caller.values[ST_REGISTER_FP] = state->values[ST_REGISTER_FP];
  caller.known |= 1U << ST_REGISTER_FP;
  if (row->how[ST_REGISTER_SP] == ST_SAVED_UNCHANGED)
    caller.values[ST_REGISTER_SP] = frame_address;
  caller.pc = st_strip_signature(caller.values[return_register]);
  *state = caller;
  return ST_OUTCOME_DONE;
}
