#include "symbolize/symbols.h"

#include <string.h>

#include "core/macros.h"

static bool init_from_section(st_symbols *symbols, const st_elf *image, const char *name) {
  *symbols = (st_symbols){0};
  const Elf64_Shdr *table = st_elf_section(image, name);
  if (!table || table->sh_link >= image->section_count)
    return false;
  st_section_init(&symbols->entries, image, table);
  st_section_init(&symbols->names, image, &image->sections[table->sh_link]);
  return true;
}

bool st_symbols_init_full(st_symbols *symbols, const st_elf *image) {
  return init_from_section(symbols, image, ".symtab");
}

// Nothing states a dynamic table's length, but linkers put another table straight after it.
static Elf64_Shdr dynamic_table(const st_elf *image, const Elf64_Dyn *entries, size_t count,
                                int64_t tag) {
  Elf64_Shdr table = {0};
  for (size_t i = 0; i < count; i++)
    if (entries[i].d_tag == tag)
      table = st_elf_from_address(image, entries[i].d_un.d_ptr);
  static const int64_t TABLES[] = {DT_SYMTAB, DT_STRTAB,  DT_HASH,   DT_GNU_HASH, DT_VERSYM,
                                   DT_VERDEF, DT_VERNEED, DT_JMPREL, DT_RELA};
  for (size_t i = 0; i < count; i++)
    for (size_t kind = 0; kind < ST_COUNT(TABLES); kind++)
      if (entries[i].d_tag == TABLES[kind] && entries[i].d_un.d_ptr > table.sh_addr)
        table.sh_size = ST_MIN(table.sh_size, entries[i].d_un.d_ptr - table.sh_addr);
  return table;
}

void st_symbols_init_dynamic(st_symbols *symbols, const st_elf *image) {
  const Elf64_Phdr *dynamic = st_elf_segment(image, PT_DYNAMIC);
  if (init_from_section(symbols, image, ".dynsym") || !dynamic)
    return;
  Elf64_Dyn *entries = st_elf_load(image, dynamic->p_offset, dynamic->p_filesz);
  size_t count = entries ? dynamic->p_filesz / sizeof *entries : 0;
  Elf64_Shdr table = dynamic_table(image, entries, count, DT_SYMTAB);
  Elf64_Shdr names = dynamic_table(image, entries, count, DT_STRTAB);
  st_section_init(&symbols->entries, image, &table);
  st_section_init(&symbols->names, image, &names);
  free(entries);
}

void st_symbols_deinit(st_symbols *symbols) {
  st_section_deinit(&symbols->entries);
  st_section_deinit(&symbols->names);
  ST_FREE(&symbols->functions);
}

static const Elf64_Sym *entry_at(st_symbols *symbols, uint64_t index) {
  return (const void *)st_section_fetch(&symbols->entries, index * sizeof(Elf64_Sym),
                                        sizeof(Elf64_Sym));
}

const char *st_symbols_name(st_symbols *symbols, uint64_t index) {
  const Elf64_Sym *entry = entry_at(symbols, index);
  const char *name = entry ? st_section_string(&symbols->names, entry->st_name) : NULL;
  return name && *name ? name : NULL;
}

// Assembly often gives a function no type. A local symbol without one is only a label.
static bool is_function(const Elf64_Sym *entry) {
  int type = ELF64_ST_TYPE(entry->st_info);
  bool label = ELF64_ST_BIND(entry->st_info) == STB_LOCAL && entry->st_size == 0;
  return entry->st_shndx != SHN_UNDEF && entry->st_shndx != SHN_ABS &&
         (type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && !label));
}

static void index_functions(st_symbols *symbols) {
  symbols->indexed = true;
  const Elf64_Sym *entries =
      (const void *)st_section_fetch(&symbols->entries, 0, symbols->entries.size);
  size_t count = entries ? symbols->entries.size / sizeof *entries : 0;
  if (!ST_RESERVE(&symbols->functions, count))
    return;
  for (size_t i = 0; i < count; i++)
    if (is_function(&entries[i]))
      symbols->functions.items[symbols->functions.count++] =
          (st_range){entries[i].st_value, entries[i].st_value + entries[i].st_size, i};
  st_ranges_sort(&symbols->functions);
}

static bool is_more_public(const st_symbol *a, const st_symbol *b) {
  if (a->exported != b->exported)
    return a->exported;
  size_t a_hidden = strspn(a->name, "_"), b_hidden = strspn(b->name, "_");
  if (a_hidden != b_hidden)
    return a_hidden < b_hidden;
  size_t a_length = strcspn(a->name, "@"), b_length = strcspn(b->name, "@");
  return a_length != b_length ? a_length < b_length : strcmp(a->name, b->name) < 0;
}

bool st_symbols_find(st_symbols *symbols, uint64_t address, bool stretch, st_symbol *symbol) {
  enum { MOST_ALIASES = 64 };
  if (!symbols->indexed)
    index_functions(symbols);
  const st_range *last = st_ranges_find(&symbols->functions, address);
  bool sized = last;
  if (!sized && !(last = st_ranges_floor(&symbols->functions, address)))
    return false;
  if (!sized && last->start != address && !stretch)
    return false;

  *symbol = (st_symbol){0};
  size_t before = last - symbols->functions.items;
  for (size_t back = 0; back <= ST_MIN(before, MOST_ALIASES); back++) {
    const st_range *range = last - back;
    if (range->start != last->start)
      break;
    if (!sized && range->end != range->start)
      return false;
    const Elf64_Sym *entry = entry_at(symbols, range->value);
    if (!entry || (sized && address >= range->end))
      continue;
    st_symbol alias = {st_symbols_name(symbols, range->value), range->start,
                       ELF64_ST_BIND(entry->st_info) != STB_LOCAL};
    if (alias.name && (!symbol->name || is_more_public(&alias, symbol)))
      *symbol = alias;
  }
  return symbol->name;
}
