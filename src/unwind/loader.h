// What the dynamic loader has in this process, found without its lock. Signal-safe.
#pragma once

#include "unwind/image.h"
#include "unwind/self.h"

typedef struct st_loaded {
  uintptr_t link_map; // 0 for the program and the vDSO
  uintptr_t header;   // where its ELF header is
  uintptr_t bias;
  uintptr_t name; // the address of a string that dlclose() frees, or 0
} st_loaded;

// Finds the object that may hold `address`; its program headers have the last word. Whatever
// belongs to an object that can be unloaded is read through `reader`.
bool st_loader_find(st_self_reader *reader, uintptr_t address, st_loaded *loaded);

// The same by the loader's list alone, as on a libc with no _dl_find_object().
bool st_loader_search(st_self_reader *reader, uintptr_t address, st_loaded *loaded);

bool st_loader_open_image(st_self_reader *reader, const st_loaded *loaded, st_image *image,
                          uintptr_t *entry);

// Whether the object came with the program, and so is never unloaded.
bool st_loader_is_permanent(st_self_reader *reader, const st_loaded *loaded);

// Copies the object's name, cut to fit.
void st_loader_name(st_self_reader *reader, const st_loaded *loaded, char *name, size_t capacity);

// Whether a dlclose() is under way, when an object may be listed but no longer mapped.
bool st_loader_is_unloading(void);
