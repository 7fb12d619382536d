// One row of DWARF's call frame table: where a frame keeps its caller's registers at one address.
#pragma once

#include "unwind/machine.h"
#include "unwind/tables.h"

typedef enum st_saved_how {
  ST_SAVED_UNCHANGED,
  ST_SAVED_NOWHERE,
  ST_SAVED_AT_OFFSET, // from the frame address (CFA), which is the caller's sp
  ST_SAVED_IS_OFFSET,
  ST_SAVED_IN_REGISTER,
  ST_SAVED_AT_EXPRESSION,
  ST_SAVED_IS_EXPRESSION
} st_saved_how;

typedef struct st_row {
  int32_t frame_offset;     // added to frame_register
  int32_t frame_expression; // used instead, unless 0
  uint8_t frame_register;
  uint8_t how[ST_REGISTER_COUNT];     // st_saved_how
  int32_t operand[ST_REGISTER_COUNT]; // an expression is given by its offset in .eh_frame
} st_row;

// On success, `entry->return_register` is a valid index too.
bool st_row_at(const st_function_entry *entry, uintptr_t address, st_row *row);

typedef enum st_outcome {
  ST_OUTCOME_DONE,
  ST_OUTCOME_UNREADABLE,
  ST_OUTCOME_NEEDS_REGISTER,
  ST_OUTCOME_INVALID
} st_outcome;

// Runs the DWARF expression at `offset`, with `*first` on its stack unless that is NULL.
st_outcome st_evaluate(const st_span *frames, size_t offset, const st_machine_state *state,
                       stacktick_reader *reader, const uintptr_t *first, uintptr_t *result);

// Turns a frame's state into its caller's. Succeeds if the caller's pc, sp and fp are found.
st_outcome st_row_apply(const st_row *row, unsigned return_register, const st_span *frames,
                        stacktick_reader *reader, st_machine_state *state);

static inline st_outcome st_machine_value(const st_machine_state *state, uint64_t number,
                                          uintptr_t *value) {
  if (number >= ST_REGISTER_COUNT)
    return ST_OUTCOME_INVALID;
  if (!(state->known >> number & 1))
    return ST_OUTCOME_NEEDS_REGISTER;
  *value = state->values[number];
  return ST_OUTCOME_DONE;
}
