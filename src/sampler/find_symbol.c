#include <link.h>
#include <stacktick/adapter.h>
#include <string.h>

typedef struct search {
  const char *name;
  uint32_t gnu_hash;
  void *found;
} search;

typedef struct exports {
  const Elf64_Sym *symbols;
  const char *names;
  const Elf64_Half *versions;
  const uint32_t *gnu_table, *classic_table;
} exports;

static exports exports_of(const struct dl_phdr_info *module) {
  const Elf64_Dyn *entry = NULL;
  for (int i = 0; i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_DYNAMIC)
      entry = (const Elf64_Dyn *)(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
  exports result = {0};
  for (; entry && entry->d_tag != DT_NULL; entry++) {
    // The loader relocates these in place, except where it cannot write, as in the vDSO.
    uintptr_t value = entry->d_un.d_ptr;
    const void *address = (void *)(value < module->dlpi_addr ? value + module->dlpi_addr : value);
    if (entry->d_tag == DT_SYMTAB)
      result.symbols = address;
    else if (entry->d_tag == DT_STRTAB)
      result.names = address;
    else if (entry->d_tag == DT_VERSYM)
      result.versions = address;
    else if (entry->d_tag == DT_GNU_HASH)
      result.gnu_table = address;
    else if (entry->d_tag == DT_HASH)
      result.classic_table = address;
  }
  return result;
}

static bool defines(const exports *module, uint32_t index, const char *name) {
  enum { HIDDEN_VERSION = 0x8000 };
  const Elf64_Sym *symbol = &module->symbols[index];
  int type = ELF64_ST_TYPE(symbol->st_info);
  return symbol->st_shndx != SHN_UNDEF && type != STT_TLS && type != STT_GNU_IFUNC &&
         !(module->versions && module->versions[index] & HIDDEN_VERSION) &&
         strcmp(module->names + symbol->st_name, name) == 0;
}

static uint32_t find_by_gnu_hash(const exports *module, const search *wanted) {
  const uint32_t *table = module->gnu_table;
  uint32_t bucket_count = table[0], first_symbol = table[1], bloom_words = table[2];
  const uint32_t *buckets = table + 4 + 2 * bloom_words, *hashes = buckets + bucket_count;
  for (uint32_t index = bucket_count ? buckets[wanted->gnu_hash % bucket_count] : 0; index;
       index++) {
    uint32_t hash = hashes[index - first_symbol];
    if ((hash | 1) == (wanted->gnu_hash | 1) && defines(module, index, wanted->name))
      return index;
    if (hash & 1)
      break;
  }
  return 0;
}

static uint32_t find_by_scan(const exports *module, const search *wanted) {
  for (uint32_t index = 1; index < module->classic_table[1]; index++)
    if (defines(module, index, wanted->name))
      return index;
  return 0;
}

static int search_module(struct dl_phdr_info *info, size_t size, void *context) {
  (void)size;
  search *wanted = context;
  exports module = exports_of(info);
  if (!module.symbols || !module.names)
    return 0;
  uint32_t index = module.gnu_table       ? find_by_gnu_hash(&module, wanted)
                   : module.classic_table ? find_by_scan(&module, wanted)
                                          : 0;
  if (index)
    wanted->found = (void *)(info->dlpi_addr + module.symbols[index].st_value);
  return index != 0;
}

void *stacktick_find_symbol(const char *name) {
  search wanted = {.name = name, .gnu_hash = 5381};
  for (const char *at = name; *at; at++)
    wanted.gnu_hash = wanted.gnu_hash * 33 + (unsigned char)*at;
  dl_iterate_phdr(search_module, &wanted);
  return wanted.found;
}
