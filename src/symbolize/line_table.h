// A unit's table of source lines, in DWARF versions 2 to 5. libdw's own reader merges the rows of
// functions that the linker dropped with those of real code, and then gives the wrong lines.
#pragma once

#include "symbolize/dwarf_file.h"
#include "unwind/cursor.h"

typedef struct st_line_row {
  uint32_t file, line, column;
} st_line_row;

typedef struct st_line_file {
  const char *name; // NULL if the number is not in use
  uint64_t folder;
  const char *path; // for the caller to keep the whole path in
} st_line_file;

typedef ST_VECTOR(st_line_file) st_line_files;

// A table is a program that yields rows. It is run once, and again from the nearest mark for each
// address: the rows themselves would take ten times the memory.
typedef struct st_line_mark {
  uint32_t offset; // of its row, from the start of its sequence
  uint32_t resume_at;
  st_line_row row;
} st_line_mark;

// All zeros is an empty one.
typedef struct st_line_table {
  st_line_files folders, files;
  st_span program;
  uint8_t instruction_size, line_range, first_special;
  int8_t line_base;
  const uint8_t *operand_counts;
  ST_VECTOR(st_line_mark) marks;
  st_ranges sequences; // a value is the pair of its first mark and its number of marks
} st_line_table;

// Keeps what comes before any damage. `image` tells real code from what the linker dropped.
void st_line_table_read(st_line_table *table, st_dwarf_file *file, uint64_t offset,
                        const st_elf *image);
void st_line_table_deinit(st_line_table *table);

// All zeros if no row covers the address.
st_line_row st_line_table_find(const st_line_table *table, uint64_t address);

// For the parts of this reader: fills in the marks and sequences.
void st_line_table_index(st_line_table *table, const st_elf *image);
