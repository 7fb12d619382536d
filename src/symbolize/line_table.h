// A unit's table of source lines, in DWARF versions 2 to 5. libdw's own reader merges the rows of
// functions that the linker dropped with those of real code, and then gives the wrong lines.
#pragma once

#include "symbolize/dwarf_file.h"

typedef struct st_line_row {
  uint32_t offset; // from the start of its sequence
  uint32_t file, line, column;
} st_line_row;

typedef struct st_line_file {
  const char *name; // NULL if the number is not in use
  uint64_t folder;
  const char *path; // for the caller to keep the whole path in
} st_line_file;

typedef ST_VECTOR(st_line_file) st_line_files;

// All zeros is an empty one.
typedef struct st_line_table {
  st_line_files folders, files;
  ST_VECTOR(st_line_row) rows;
  st_ranges sequences; // a value is the pair of its first row and its number of rows
} st_line_table;

// Keeps what comes before any damage. `image` tells real code from what the linker dropped.
void st_line_table_read(st_line_table *table, st_dwarf_file *file, uint64_t offset,
                        const st_elf *image);
void st_line_table_deinit(st_line_table *table);

// NULL if no row covers the address.
const st_line_row *st_line_table_find(const st_line_table *table, uint64_t address);
