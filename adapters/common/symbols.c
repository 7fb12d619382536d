#include "common/symbols.h"

#include <link.h>
#include <string.h>

typedef struct exports {
  const ElfW(Sym) * symbols;
  const char *strings;
  const uint32_t *gnu_hash, *hash;
} exports;

typedef struct search {
  const char *name;
  uintptr_t address;
} search;

static exports exports_of(const struct dl_phdr_info *module) {
  exports found = {0};
  for (size_t i = 0; i < module->dlpi_phnum; i++) {
    if (module->dlpi_phdr[i].p_type != PT_DYNAMIC)
      continue;
    const ElfW(Dyn) *entry = (const void *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    for (; entry->d_tag != DT_NULL; entry++) {
      // Some loaders add the bias to these entries and some do not.
      uintptr_t value = entry->d_un.d_ptr;
      const void *table = (void *)(value < module->dlpi_addr ? value + module->dlpi_addr : value);
      if (entry->d_tag == DT_SYMTAB)
        found.symbols = table;
      else if (entry->d_tag == DT_STRTAB)
        found.strings = table;
      else if (entry->d_tag == DT_GNU_HASH)
        found.gnu_hash = table;
      else if (entry->d_tag == DT_HASH)
        found.hash = table;
    }
  }
  return found;
}

static int defines(const exports *table, uint32_t index, const char *name) {
  const ElfW(Sym) *symbol = &table->symbols[index];
  return symbol->st_shndx != SHN_UNDEF && strcmp(table->strings + symbol->st_name, name) == 0;
}

// Returns the symbol's index, or 0.
static uint32_t look_up(const exports *table, const char *name) {
  if (!table->gnu_hash) {
    for (uint32_t i = 1; table->hash && i < table->hash[1]; i++)
      if (defines(table, i, name))
        return i;
    return 0;
  }
  uint32_t bucket_count = table->gnu_hash[0], first = table->gnu_hash[1], hash = 5381;
  if (!bucket_count)
    return 0;
  for (const char *letter = name; *letter; letter++)
    hash = hash * 33 + (unsigned char)*letter;
  const uint32_t *buckets = table->gnu_hash + 4 + table->gnu_hash[2] * (sizeof(ElfW(Addr)) / 4);
  const uint32_t *hashes = buckets + bucket_count;
  for (uint32_t i = buckets[hash % bucket_count]; i && i >= first; i++) {
    if ((hashes[i - first] | 1) == (hash | 1) && defines(table, i, name))
      return i;
    if (hashes[i - first] & 1) // the last of its chain
      break;
  }
  return 0;
}

static int search_module(struct dl_phdr_info *module, size_t size, void *context) {
  (void)size;
  search *wanted = context;
  exports table = exports_of(module);
  uint32_t index = table.symbols && table.strings ? look_up(&table, wanted->name) : 0;
  if (index)
    wanted->address = module->dlpi_addr + table.symbols[index].st_value;
  return index != 0;
}

uintptr_t st_find_export(const char *name) {
  search wanted = {name, 0};
  dl_iterate_phdr(search_module, &wanted);
  return wanted.address;
}
