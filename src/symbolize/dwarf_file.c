#include "symbolize/dwarf_file.h"

#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#include "core/macros.h"
#include "symbolize/pages.h"

// Neither has a stated length. Real ones are far shorter than these.
enum { MOST_ROOT_BYTES = 4 << 10, MOST_ABBREVIATION_BYTES = 256 << 10 };

static const char *const NAMES[ST_DEBUG_SECTION_COUNT] = {
    "info",     "abbrev",      "str",  "line",   "aranges",
    "line_str", "str_offsets", "addr", "ranges", "rnglists"};

enum { NAME_SIZE = 24, FIRST_SECTION = 2 };

// The start of the copy, which makes an ELF file of it.
typedef struct preface {
  Elf64_Ehdr header;
  Elf64_Shdr sections[FIRST_SECTION + ST_DEBUG_SECTION_COUNT];
  char names[1 + ST_DEBUG_SECTION_COUNT][NAME_SIZE];
} preface;

static const Elf64_Shdr *find_section(const st_elf *image, st_dwarf_section which) {
  char name[NAME_SIZE];
  snprintf(name, sizeof name, ".debug_%s", NAMES[which]);
  const Elf64_Shdr *section = st_elf_section(image, name);
  snprintf(name, sizeof name, ".zdebug_%s", NAMES[which]);
  return section ? section : st_elf_section(image, name);
}

bool st_dwarf_present(const st_elf *image) { return find_section(image, ST_DEBUG_INFO); }

static uint64_t room_for(const st_section *section) { return ST_ROUND_UP(section->size + 1, 64); }

static void lay_out(st_dwarf_file *file, const st_elf *image) {
  preface *start = file->copy;
  start->header = (Elf64_Ehdr){.e_type = ET_DYN,
                               .e_machine = image->header.e_machine,
                               .e_version = EV_CURRENT,
                               .e_shoff = offsetof(preface, sections),
                               .e_ehsize = sizeof(Elf64_Ehdr),
                               .e_shentsize = sizeof(Elf64_Shdr),
                               .e_shnum = FIRST_SECTION,
                               .e_shstrndx = 1};
  memcpy(start->header.e_ident, image->header.e_ident, EI_NIDENT);
  start->sections[1] = (Elf64_Shdr){
      .sh_type = SHT_STRTAB, .sh_offset = offsetof(preface, names), .sh_size = sizeof start->names};
  uint64_t offset = sizeof *start;
  for (int i = 0; i < ST_DEBUG_SECTION_COUNT; i++) {
    st_section *section = &file->sections[i];
    if (!section->size)
      continue;
    snprintf(start->names[1 + i], NAME_SIZE, ".debug_%s", NAMES[i]);
    start->sections[start->header.e_shnum++] = (Elf64_Shdr){.sh_name = (1 + i) * NAME_SIZE,
                                                            .sh_type = SHT_PROGBITS,
                                                            .sh_offset = offset,
                                                            .sh_size = section->size};
    st_section_lend(section, (uint8_t *)file->copy + offset);
    offset += room_for(section);
  }
}

static bool open_copy(st_dwarf_file *file, const st_elf *image) {
  file->copy_size = sizeof(preface);
  for (int i = 0; i < ST_DEBUG_SECTION_COUNT; i++) {
    st_section_init(&file->sections[i], image, find_section(image, i));
    file->copy_size += room_for(&file->sections[i]);
  }
  if (!(file->copy = st_pages_create(file->copy_size)))
    return false;
  lay_out(file, image);
  for (int i = ST_DEBUG_STR_OFFSETS; i < ST_DEBUG_SECTION_COUNT; i++)
    if (file->sections[i].size && !st_section_fetch(&file->sections[i], 0, file->sections[i].size))
      return false;
  elf_version(EV_CURRENT);
  file->elf = elf_memory(file->copy, file->copy_size);
  file->dwarf = file->elf ? dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
  return file->dwarf;
}

st_dwarf_file *st_dwarf_file_create(const st_elf *image, const st_elf *shared) {
  st_dwarf_file *file = calloc(1, sizeof *file);
  if (!file || !open_copy(file, image)) {
    st_dwarf_file_destroy(file);
    return NULL;
  }
  if (shared && shared->file && (file->shared = st_dwarf_file_create(shared, NULL)))
    dwarf_setalt(file->dwarf, file->shared->dwarf);
  return file;
}

void st_dwarf_file_destroy(st_dwarf_file *file) {
  if (!file)
    return;
  dwarf_end(file->dwarf);
  elf_end(file->elf);
  st_dwarf_file_destroy(file->shared);
  for (int i = 0; i < ST_DEBUG_SECTION_COUNT; i++)
    st_section_deinit(&file->sections[i]);
  st_pages_destroy(file->copy, file->copy_size);
  ST_FREE(&file->units);
  free(file);
}

// On its way to a unit, libdw reads the root of every earlier one.
static const st_range *find_unit(st_dwarf_file *file, uint64_t offset) {
  st_ranges *units = &file->units;
  for (uint64_t at; (at = units->count ? units->items[units->count - 1].end : 0) <= offset;) {
    Dwarf_Off end, abbreviations;
    size_t header_size;
    if (!st_section_fetch_some(&file->sections[ST_DEBUG_INFO], at, MOST_ROOT_BYTES) ||
        dwarf_next_unit(file->dwarf, at, &end, &header_size, NULL, &abbreviations, NULL, NULL, NULL,
                        NULL) != 0 ||
        end <= at ||
        !st_section_fetch_some(&file->sections[ST_DEBUG_ABBREV], abbreviations,
                               MOST_ABBREVIATION_BYTES) ||
        !ST_PUSH(units, (st_range){at, end, at + header_size}))
      return NULL;
  }
  return st_ranges_floor(units, offset);
}

bool st_dwarf_file_unit(st_dwarf_file *file, uint64_t offset, bool whole, Dwarf_Die *root,
                        uint64_t *end) {
  const st_range *unit = find_unit(file, offset);
  if (!unit)
    return false;
  if (end)
    *end = unit->end;
  return (!whole ||
          st_section_fetch(&file->sections[ST_DEBUG_INFO], unit->start, unit->end - unit->start)) &&
         dwarf_offdie(file->dwarf, unit->value, root);
}

st_dwarf_file *st_dwarf_file_holding(st_dwarf_file *file, const void *byte) {
  while (file && (uintptr_t)byte - (uintptr_t)file->copy >= file->copy_size)
    file = file->shared;
  return file;
}

bool st_dwarf_file_follow(st_dwarf_file *file, Dwarf_Die *die, unsigned name, Dwarf_Die *target) {
  Dwarf_Attribute attribute;
  if (!dwarf_attr(die, name, &attribute) || attribute.form == DW_FORM_ref_sig8)
    return false;
  st_dwarf_file *owner = st_dwarf_file_holding(file, die->addr);
  bool to_shared = attribute.form == DW_FORM_GNU_ref_alt || attribute.form == DW_FORM_ref_sup4;
  if (!owner || (!to_shared && attribute.form != DW_FORM_ref_addr))
    return dwarf_formref_die(&attribute, target);

  Dwarf_Die root;
  uint8_t offset_size;
  uint64_t offset = 0;
  if (!dwarf_diecu(die, &root, NULL, &offset_size))
    return false;
  memcpy(&offset, attribute.valp, attribute.form == DW_FORM_ref_sup4 ? 4 : offset_size);
  owner = to_shared ? owner->shared : owner;
  return owner && st_dwarf_file_unit(owner, offset, true, &root, NULL) &&
         dwarf_offdie(owner->dwarf, offset, target);
}

const char *st_dwarf_file_string(st_dwarf_file *file, Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  const char *string = dwarf_formstring(dwarf_attr(die, name, &attribute));
  st_dwarf_file *owner = st_dwarf_file_holding(file, string);
  if (!owner)
    return string;
  st_section *strings = &owner->sections[ST_DEBUG_STR];
  uint64_t offset = (uintptr_t)string - (uintptr_t)strings->bytes;
  return offset < strings->size ? st_section_string(strings, offset) : string;
}

uint64_t st_dwarf_number(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number;
  return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}
