// What DWARF says of an address: its function, its line, and the calls inlined there.
#pragma once

#include "base/pool.h"
#include "symbolize/dwarf_unit.h"
#include "symbolize/places.h"
#include "symbolize/symbols.h"

typedef struct st_dwarf_reader {
  st_dwarf_file *file; // NULL if there is no DWARF
  const st_elf *image;
  st_symbols *symbols;
  st_pool *strings;

  st_ranges unit_ranges; // a value is an offset in .debug_info
  bool all_units_listed;
  ST_VECTOR(st_unit *) units;
  st_map unit_by_root, path_by_spelling, function_by_entry;
  ST_VECTOR(stacktick_function) functions;
} st_dwarf_reader;

// Takes over `file`, which may be NULL, and borrows the rest. `image` is the one with the code.
void st_dwarf_reader_init(st_dwarf_reader *reader, st_dwarf_file *file, const st_elf *image,
                          st_symbols *symbols, st_pool *strings);
void st_dwarf_reader_deinit(st_dwarf_reader *reader);

// Fills the empty `places`, innermost first, or leaves it empty. Where only the line is known, the
// function's name is NULL. No module is set.
void st_dwarf_reader_find(st_dwarf_reader *reader, uint64_t address, st_places *places);

// For the parts of this reader:

// The unit that holds `die`, or NULL if memory runs out.
st_unit *st_dwarf_reader_unit(st_dwarf_reader *reader, Dwarf_Die *die);

// The path, or NULL, for a file number in `die`, to which `unit`'s code led.
const char *st_dwarf_reader_path(st_dwarf_reader *reader, st_unit *unit, Dwarf_Die *die,
                                 uint64_t number);

// The function of which `die`, in `unit`, is a body or an inlined call.
stacktick_function st_dwarf_reader_function(st_dwarf_reader *reader, st_unit *unit, Dwarf_Die *die);
