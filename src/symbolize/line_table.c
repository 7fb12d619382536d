#include "symbolize/line_table.h"

#include <dwarf.h>

#include "base/map.h"
#include "symbolize/scan.h"

typedef struct reader {
  st_line_table *table;
  st_dwarf_file *file;
  const st_elf *image;
  st_scanner input;
  bool wide; // 64-bit DWARF
  uint8_t instruction_size, line_range, first_special;
  int8_t line_base;
  const uint8_t *operand_counts;

  uint64_t address, sequence_start;
  size_t first_row;
  st_line_row row;
} reader;

static uint64_t scan_offset(reader *state, st_scanner *input) {
  return state->wide ? st_scan_fixed(input, 8) : st_scan_fixed(input, 4);
}

static void scan_field(reader *state, uint64_t form, const char **string, uint64_t *number) {
  st_scanner *input = &state->input;
  st_section *sections = state->file->sections;
  if (form == DW_FORM_string)
    *string = st_scan_string(input);
  else if (form == DW_FORM_line_strp)
    *string = st_section_string(&sections[ST_DEBUG_LINE_STR], scan_offset(state, input));
  else if (form == DW_FORM_strp)
    *string = st_section_string(&sections[ST_DEBUG_STR], scan_offset(state, input));
  else if (form == DW_FORM_udata)
    *number = st_scan_unsigned(input);
  else if (form == DW_FORM_data1)
    *number = st_scan_fixed(input, 1);
  else if (form == DW_FORM_data2)
    *number = st_scan_fixed(input, 2);
  else if (form == DW_FORM_data4 || form == DW_FORM_data8 || form == DW_FORM_data16)
    st_scan_skip(input, form == DW_FORM_data4 ? 4 : form == DW_FORM_data8 ? 8 : 16);
  else if (form == DW_FORM_block)
    st_scan_skip(input, st_scan_unsigned(input));
  else
    st_scan_fail(input);
}

static void read_described_list(reader *state, st_line_files *list) {
  st_scanner *input = &state->input;
  unsigned field_count = st_scan_fixed(input, 1);
  const st_scanner first_field = *input;
  for (unsigned i = 0; i < 2 * field_count; i++)
    st_scan_unsigned(input);
  for (uint64_t left = st_scan_unsigned(input); left && field_count && !input->failed; left--) {
    st_line_file entry = {0}, ignored;
    st_scanner fields = first_field;
    for (unsigned i = 0; i < field_count; i++) {
      uint64_t content = st_scan_unsigned(&fields);
      scan_field(state, st_scan_unsigned(&fields),
                 content == DW_LNCT_path ? &entry.name : &ignored.name,
                 content == DW_LNCT_directory_index ? &entry.folder : &ignored.folder);
    }
    if (!ST_PUSH(list, entry))
      st_scan_fail(input);
  }
}

// Before version 5, the lists count from 1.
static void read_plain_list(st_scanner *input, st_line_files *list, bool of_files) {
  for (st_line_file entry = {0}; ST_PUSH(list, entry);) {
    if (!*(entry.name = st_scan_string(input)))
      return;
    if (of_files) {
      entry.folder = st_scan_unsigned(input);
      st_scan_unsigned(input); // time
      st_scan_unsigned(input); // size
    }
  }
  st_scan_fail(input);
}

static bool read_header(reader *state) {
  st_scanner *input = &state->input;
  unsigned version = st_scan_fixed(input, 2);
  st_scan_skip(input, version >= 5 ? 2 : 0); // sizes of an address and a segment
  uint64_t header_size = scan_offset(state, input);
  st_scanner program = *input;
  state->instruction_size = st_scan_fixed(input, 1);
  st_scan_skip(input, version >= 4 ? 2 : 1); // operations in an instruction; is_stmt's default
  state->line_base = (int8_t)st_scan_fixed(input, 1);
  state->line_range = st_scan_fixed(input, 1);
  state->first_special = st_scan_fixed(input, 1);
  state->operand_counts = input->bytes + input->at;
  if (version < 2 || version > 5 || !state->line_range ||
      !st_scan_skip(input, state->first_special - 1ULL))
    return false;
  if (version == 5) {
    read_described_list(state, &state->table->folders);
    read_described_list(state, &state->table->files);
  } else {
    read_plain_list(input, &state->table->folders, false);
    read_plain_list(input, &state->table->files, true);
  }
  *input = program;
  return st_scan_skip(input, header_size);
}

// Of several rows at one address, the last is the instruction's own.
static inline void add_row(reader *state) {
  st_line_table *table = state->table;
  bool first = table->rows.count == state->first_row;
  if (first)
    state->sequence_start = state->address;
  state->row.offset = state->address - state->sequence_start;
  if (!first && table->rows.items[table->rows.count - 1].offset == state->row.offset)
    table->rows.count--;
  if (!ST_PUSH(&table->rows, state->row))
    st_scan_fail(&state->input);
}

static void end_sequence(reader *state) {
  st_line_table *table = state->table;
  st_range sequence = {state->sequence_start, state->address,
                       st_pair(state->first_row, table->rows.count - state->first_row)};
  if (table->rows.count == state->first_row ||
      !st_elf_is_code(state->image, sequence.start, sequence.end) ||
      !ST_PUSH(&table->sequences, sequence))
    table->rows.count = state->first_row;
  state->first_row = table->rows.count;
  state->address = 0;
  state->row = (st_line_row){.file = 1, .line = 1};
}

static void run_extended(reader *state) {
  uint64_t size = st_scan_unsigned(&state->input);
  st_scanner operands = state->input;
  if (!size || !st_scan_skip(&state->input, size))
    return;
  unsigned operation = st_scan_fixed(&operands, 1);
  if (operation == DW_LNE_end_sequence)
    end_sequence(state);
  else if (operation == DW_LNE_set_address)
    state->address = st_scan_fixed(&operands, 8);
}

static void run_standard(reader *state, unsigned operation) {
  st_scanner *input = &state->input;
  switch (operation) {
  case DW_LNS_copy:
    add_row(state);
    break;
  case DW_LNS_advance_pc:
    state->address += st_scan_unsigned(input) * state->instruction_size;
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
    state->address += (255U - state->first_special) / state->line_range * state->instruction_size;
    break;
  case DW_LNS_fixed_advance_pc:
    state->address += st_scan_fixed(input, 2);
    break;
  default:
    for (unsigned i = 0; i < state->operand_counts[operation - 1]; i++)
      st_scan_unsigned(input);
  }
}

static void run_program(reader *state) {
  end_sequence(state);
  while (state->input.at < state->input.end) {
    unsigned operation = st_scan_fixed(&state->input, 1);
    if (operation >= state->first_special) {
      unsigned step = operation - state->first_special;
      state->address += step / state->line_range * state->instruction_size;
      state->row.line += state->line_base + (int)(step % state->line_range);
      add_row(state);
    } else if (operation) {
      run_standard(state, operation);
    } else {
      run_extended(state);
    }
  }
}

void st_line_table_read(st_line_table *table, st_dwarf_file *file, uint64_t offset,
                        const st_elf *image) {
  enum { LONGEST_LENGTH = 12 };
  st_section *section = &file->sections[ST_DEBUG_LINE];
  if (!st_section_fetch(section, offset, LONGEST_LENGTH))
    return;
  reader state = {table, file, image, st_scan(&(st_span){section->bytes, section->size}, offset)};
  uint64_t size = st_scan_fixed(&state.input, 4);
  if ((state.wide = size == UINT32_MAX))
    size = st_scan_fixed(&state.input, 8);
  st_scan_narrow(&state.input, size);
  if (st_section_fetch(section, state.input.at, size) && read_header(&state))
    run_program(&state);
  st_ranges_sort(&table->sequences);
}

void st_line_table_deinit(st_line_table *table) {
  ST_FREE(&table->folders);
  ST_FREE(&table->files);
  ST_FREE(&table->rows);
  ST_FREE(&table->sequences);
}

const st_line_row *st_line_table_find(const st_line_table *table, uint64_t address) {
  const st_range *sequence = st_ranges_find(&table->sequences, address);
  if (!sequence)
    return NULL;
  const st_line_row *row = table->rows.items + (sequence->value >> 32);
  for (uint32_t count = (uint32_t)sequence->value; count > 1; count -= count / 2)
    if (row[count / 2].offset <= address - sequence->start)
      row += count / 2;
  return row;
}
