#include "symbolize/line_table.h"

#include <dwarf.h>

#include "symbolize/scan.h"

typedef struct reader {
  st_line_table *table;
  st_dwarf_file *file;
  st_scanner input;
  bool wide; // 64-bit DWARF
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
  st_line_table *table = state->table;
  st_scanner *input = &state->input;
  unsigned version = st_scan_fixed(input, 2);
  st_scan_skip(input, version >= 5 ? 2 : 0); // sizes of an address and a segment
  uint64_t header_size = scan_offset(state, input);
  st_scanner program = *input;
  table->instruction_size = st_scan_fixed(input, 1);
  st_scan_skip(input, version >= 4 ? 2 : 1); // operations in an instruction; is_stmt's default
  table->line_base = (int8_t)st_scan_fixed(input, 1);
  table->line_range = st_scan_fixed(input, 1);
  table->first_special = st_scan_fixed(input, 1);
  table->operand_counts = input->bytes + input->at;
  if (version < 2 || version > 5 || !table->line_range ||
      !st_scan_skip(input, table->first_special - 1ULL))
    return false;
  if (version == 5) {
    read_described_list(state, &table->folders);
    read_described_list(state, &table->files);
  } else {
    read_plain_list(input, &table->folders, false);
    read_plain_list(input, &table->files, true);
  }
  if (!st_scan_skip(&program, header_size))
    return false;
  table->program = (st_span){program.bytes + program.at, program.end - program.at};
  return true;
}

void st_line_table_read(st_line_table *table, st_dwarf_file *file, uint64_t offset,
                        const st_elf *image) {
  enum { LONGEST_LENGTH = 12 };
  st_section *section = &file->sections[ST_DEBUG_LINE];
  if (!st_section_fetch(section, offset, LONGEST_LENGTH))
    return;
  reader state = {table, file, st_scan(&(st_span){section->bytes, section->size}, offset)};
  uint64_t size = st_scan_fixed(&state.input, 4);
  if ((state.wide = size == UINT32_MAX))
    size = st_scan_fixed(&state.input, 8);
  st_scan_narrow(&state.input, size);
  if (st_section_fetch(section, state.input.at, size) && read_header(&state))
    st_line_table_index(table, image);
}

void st_line_table_deinit(st_line_table *table) {
  ST_FREE(&table->folders);
  ST_FREE(&table->files);
  ST_FREE(&table->marks);
  ST_FREE(&table->sequences);
}
