// The running kernel's functions, from a file like /proc/kallsyms.
#pragma once

#include <stdio.h>

#include "symbolize/ranges.h"

typedef struct st_kernel_table {
  st_ranges functions; // a value is an offset into `text`
  ST_VECTOR(char) text;
} st_kernel_table;

// All zeros is an empty one.
typedef struct st_kernel_symbols {
  bool visible; // whether the file shows addresses
  st_kernel_table listed;
  st_kernel_table saved; // only what is built into the kernel; it points into `mapping`
  void *mapping;
  size_t mapping_size;
  FILE *rest; // of the list, until it is needed
} st_kernel_symbols;

// The kernel takes 50 ms or more to write its list. So what cannot change until the next boot is
// kept in `folder`, which must be the user's own, or NULL.
void st_kernel_symbols_init(st_kernel_symbols *symbols, const char *path, const char *folder);
void st_kernel_symbols_deinit(st_kernel_symbols *symbols);

// A folder that only this user can write and that a boot empties, or NULL.
const char *st_kernel_symbols_folder(void);

// NULL if the address is in no function.
const char *st_kernel_symbols_find(st_kernel_symbols *symbols, uint64_t address);

// For the parts of this reader. `key` tells this boot from others.
bool st_kernel_symbols_load(st_kernel_symbols *symbols, const char *folder, uint64_t key);
void st_kernel_table_save(const st_kernel_table *table, const char *folder, uint64_t key);
