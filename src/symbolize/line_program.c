// Runs the program that a line table's rows are written as.
#include <dwarf.h>

#include "base/map.h"
#include "symbolize/line_table.h"

enum { BYTES_BETWEEN_MARKS = 96 };

typedef struct machine {
  st_scanner input;
  uint64_t address;
  st_line_row row;
} machine;

typedef enum outcome { NOTHING, ROW, END_OF_SEQUENCE } outcome;

static const st_line_row FIRST_ROW = {.file = 1, .line = 1};

static inline outcome run_extended(machine *state) {
  uint64_t size = st_scan_unsigned(&state->input);
  st_scanner operands = state->input;
  if (!size || !st_scan_skip(&state->input, size))
    return NOTHING;
  unsigned operation = st_scan_fixed(&operands, 1);
  if (operation == DW_LNE_set_address)
    state->address = st_scan_fixed(&operands, 8);
  return operation == DW_LNE_end_sequence ? END_OF_SEQUENCE : NOTHING;
}

__attribute__((always_inline)) static inline outcome run_one(const st_line_table *table,
                                                             machine *state) {
  st_scanner *input = &state->input;
  unsigned operation = st_scan_fixed(input, 1);
  if (operation >= table->first_special) {
    unsigned step = operation - table->first_special;
    state->address += step / table->line_range * table->instruction_size;
    state->row.line += table->line_base + (int)(step % table->line_range);
    return ROW;
  }
  switch (operation) {
  case 0:
    return run_extended(state);
  case DW_LNS_copy:
    return ROW;
  case DW_LNS_advance_pc:
    state->address += st_scan_unsigned(input) * table->instruction_size;
    break;
  case DW_LNS_advance_line:
    state->row.line += st_scan_signed(input);
    break;
  case DW_LNS_set_file:
    state->row.file = st_scan_unsigned(input);
    break;
  case DW_LNS_set_column:
    state->row.column = st_scan_unsigned(input);
    break;
  case DW_LNS_const_add_pc:
    state->address += (255U - table->first_special) / table->line_range * table->instruction_size;
    break;
  case DW_LNS_fixed_advance_pc:
    state->address += st_scan_fixed(input, 2);
    break;
  default:
    for (unsigned i = 0; i < table->operand_counts[operation - 1]; i++)
      st_scan_unsigned(input);
  }
  return NOTHING;
}

// Fails at the end of the program, and if memory runs out.
static bool index_sequence(st_line_table *table, st_scanner *input, const st_elf *image) {
  machine state = {*input, .row = FIRST_ROW};
  size_t first = table->marks.count, next_mark_at = 0;
  uint64_t start = 0;
  for (outcome last = NOTHING; last != END_OF_SEQUENCE;) {
    if (state.input.at >= state.input.end)
      return false;
    if ((last = run_one(table, &state)) != ROW || state.input.at < next_mark_at)
      continue;
    if (!next_mark_at)
      start = state.address;
    next_mark_at = state.input.at + BYTES_BETWEEN_MARKS;
    if (!ST_PUSH(&table->marks, (st_line_mark){state.address - start, state.input.at, state.row}))
      return false;
  }
  *input = state.input;
  if (next_mark_at && st_elf_is_code(image, start, state.address))
    return ST_PUSH(&table->sequences,
                   (st_range){start, state.address, st_pair(first, table->marks.count - first)});
  table->marks.count = first;
  return true;
}

void st_line_table_index(st_line_table *table, const st_elf *image) {
  st_scanner input = st_scan(&table->program, 0);
  while (index_sequence(table, &input, image))
    continue;
  st_ranges_sort(&table->sequences);
}

// Of several rows at one address, the last is the instruction's own.
st_line_row st_line_table_find(const st_line_table *table, uint64_t address) {
  const st_range *sequence = st_ranges_find(&table->sequences, address);
  if (!sequence)
    return (st_line_row){0};
  const st_line_mark *mark = table->marks.items + (sequence->value >> 32);
  for (uint32_t count = (uint32_t)sequence->value; count > 1; count -= count / 2)
    if (mark[count / 2].offset <= address - sequence->start)
      mark += count / 2;
  machine state = {st_scan(&table->program, mark->resume_at), sequence->start + mark->offset,
                   mark->row};
  st_line_row found = mark->row;
  while (state.input.at < state.input.end) {
    outcome last = run_one(table, &state);
    if (last == END_OF_SEQUENCE || (last == ROW && state.address > address))
      break;
    if (last == ROW)
      found = state.row;
  }
  return found;
}
