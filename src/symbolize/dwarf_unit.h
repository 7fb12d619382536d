// One compilation unit, walked as far as is needed to find its functions and their scopes.
#pragma once

#include "base/map.h"
#include "symbolize/line_table.h"

// A function, an inlined call, a namespace or a type.
typedef struct st_scope {
  Dwarf_Die die;
  uint32_t parent; // an index into the same list, or ST_ABSENT
} st_scope;

typedef ST_VECTOR(st_scope) st_scopes;

// A function's machine code. The calls inlined in it are read at its first address.
typedef struct st_body {
  Dwarf_Die die;
  uint32_t next_copy; // see st_unit.first_copy
  uint64_t entry;
  bool expanded;
  st_scopes calls;
  st_ranges call_ranges; // outer calls come first; a value is an index into `calls`
} st_body;

typedef struct st_unit {
  Dwarf_Die root;
  Dwarf_Die skeleton;    // has the line table; the same as `root` unless the unit is split
  st_scopes scopes;      // in the file's order, but only those outside types and functions
  bool has_inner_bodies; // whether `bodies` has those inside types and functions yet
  ST_VECTOR(st_body) bodies;
  st_ranges body_ranges; // a value is an index into `bodies`
  st_map first_copy; // from a function's shared entry to a list of its bodies; filled when needed
  st_line_table lines;
  bool lines_read;
} st_unit;

// `image` tells real code from what the linker dropped. NULL if memory runs out.
st_unit *st_unit_create(st_dwarf_file *file, const st_elf *image, Dwarf_Die *root);
void st_unit_destroy(st_unit *unit);

st_line_table *st_unit_lines(st_unit *unit, st_dwarf_file *file, const st_elf *image);

// Adds the code that an entry covers.
void st_dwarf_add_ranges(st_ranges *ranges, const st_elf *image, Dwarf_Die *die, uint64_t value);

// The function whose code holds `address`, or NULL. It may move at the next call.
st_body *st_unit_body_at(st_unit *unit, const st_elf *image, uint64_t address);

// The scope that a function or type is declared in. Fails at the top.
bool st_unit_parent(st_unit *unit, const Dwarf_Die *die, Dwarf_Die *parent);

// The innermost call inlined at `address`, as an index into the body's `calls`, or ST_ABSENT.
uint32_t st_body_call_at(st_body *body, const st_elf *image, uint64_t address);

// The entry of one of the body's calls, or of the body itself for ST_ABSENT.
static inline Dwarf_Die *st_body_entry(st_body *body, uint32_t call) {
  return call == ST_ABSENT ? &body->die : &body->calls.items[call].die;
}
