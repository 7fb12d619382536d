// The code of one process, as a walk sees it. self.h has the calling process's; a sampler of
// another process embeds an st_space in a struct of its own, and supplies `find`.
#pragma once

#include "unwind/rule_cache.h"
#include "unwind/tables.h"

typedef struct st_address_range {
  uintptr_t start, end;
} st_address_range;

// Addresses here, those in `tables` too, are the walked process's.
typedef struct st_unwind_module {
  uintptr_t start, end;
  uintptr_t entry; // its ELF entry point, or 0
  // The rule for `start + n` is cached under `key + n`. Take it from st_rule_cache_reserve(), once
  // for each file: then spaces can share a cache, and an unmapped file leaves nothing stale. It may
  // be `start` if the module stays for as long as the cache. With 0, nothing is cached.
  uint64_t key;
  st_tables tables;
} st_unwind_module;

typedef struct st_space {
  // Returns false if no module holds `address`. The tables must stay readable until the walk ends.
  // `memo` is the function's own for the length of a walk, and starts empty.
  bool (*find)(struct st_space *space, uintptr_t address, st_address_range *memo,
               st_unwind_module *module);
  st_rule_cache *cache;
} st_space;

static inline bool st_could_be_code(uintptr_t address) {
  return address - 4096 < (1ULL << 56) - 4096;
}
