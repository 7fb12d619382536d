// One compilation unit, walked once to find its functions and what they are nested in.
#pragma once

#include "base/map.h"
#include "symbolize/dwarf_file.h"

// A function, an inlined call, a namespace or a type.
typedef struct st_scope {
  Dwarf_Die die;
  uint32_t parent; // an index into the same list, or ST_ABSENT
} st_scope;

typedef ST_VECTOR(st_scope) st_scopes;

// A function's machine code. The calls inlined in it are read at its first address.
typedef struct st_body {
  Dwarf_Die die;
  const void *origin; // the abstract function that it is a copy of, or else its own entry
  uint64_t entry;
  bool expanded;
  st_scopes calls;
  st_ranges call_ranges; // outer calls come first; a value is an index into `calls`
} st_body;

typedef struct st_unit {
  Dwarf_Die root;
  Dwarf_Die skeleton; // has the line table; the same as `root` unless the unit is split
  st_scopes scopes;   // in the file's order
  ST_VECTOR(st_body) bodies;
  st_ranges body_ranges; // a value is an index into `bodies`
} st_unit;

// `image` tells real code from what the linker dropped. NULL if memory runs out.
st_unit *st_unit_create(st_dwarf_file *file, const st_image *image, Dwarf_Die *root);
void st_unit_destroy(st_unit *unit);

// Adds the code that an entry covers.
void st_dwarf_add_ranges(st_ranges *ranges, const st_image *image, Dwarf_Die *die, uint64_t value);

// The scope that a function or type is declared in, or NULL at the top.
st_scope *st_unit_parent(st_unit *unit, const Dwarf_Die *die);

// The innermost call inlined at `address`, as an index into the body's `calls`, or ST_ABSENT.
uint32_t st_body_call_at(st_body *body, const st_image *image, uint64_t address);
