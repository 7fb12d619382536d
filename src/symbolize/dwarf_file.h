// Hands libdw a file's DWARF piece by piece. Left to itself, libdw maps the file and decompresses
// every section at once. Here it sees a private copy whose pages are filled as units are visited,
// so everything that leads to another unit or to a string must go through these functions.
#pragma once

#include <elfutils/libdw.h>

#include "symbolize/ranges.h"
#include "symbolize/section.h"

typedef enum st_dwarf_section {
  ST_DEBUG_INFO,
  ST_DEBUG_ABBREV,
  ST_DEBUG_STR,
  ST_DEBUG_LINE,
  ST_DEBUG_ARANGES,
  ST_DEBUG_LINE_STR,
  ST_DEBUG_STR_OFFSETS, // this one and the rest are fetched whole
  ST_DEBUG_ADDR,
  ST_DEBUG_RANGES,
  ST_DEBUG_RNGLISTS,
  ST_DEBUG_SECTION_COUNT
} st_dwarf_section;

typedef struct st_dwarf_file {
  st_section sections[ST_DEBUG_SECTION_COUNT];
  st_ranges units; // those found so far, as offsets in .debug_info; a value is the root's offset
  struct st_dwarf_file *shared; // what dwz moved out of this file, or NULL
  void *copy;
  size_t copy_size;
  Elf *elf;
  Dwarf *dwarf;
} st_dwarf_file;

bool st_dwarf_present(const st_elf *image);

// `shared` may be an empty image. NULL if there is no DWARF to read.
st_dwarf_file *st_dwarf_file_create(const st_elf *image, const st_elf *shared);
void st_dwarf_file_destroy(st_dwarf_file *file);

// The root of the unit that holds `offset`, and where the next unit starts. Unless `whole`, only
// the root's own attributes may be used.
bool st_dwarf_file_unit(st_dwarf_file *file, uint64_t offset, bool whole, Dwarf_Die *root,
                        uint64_t *end);

// The root of the split unit that `root` stands for, or else `root` itself. Once for each unit.
Dwarf_Die st_dwarf_file_full_unit(st_dwarf_file *file, Dwarf_Die *root);

// Follows a reference. `target` may be `die`.
bool st_dwarf_file_follow(st_dwarf_file *file, Dwarf_Die *die, unsigned name, Dwarf_Die *target);

// NULL if the attribute is missing.
const char *st_dwarf_file_string(st_dwarf_file *file, Dwarf_Die *die, unsigned name);

// 0 if the attribute is missing.
uint64_t st_dwarf_number(Dwarf_Die *die, unsigned name);

// The file that holds `byte`: this one or the shared one. NULL for a split unit's file, which libdw
// reads by itself.
st_dwarf_file *st_dwarf_file_holding(st_dwarf_file *file, const void *byte);
