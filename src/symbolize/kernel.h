// The running kernel's functions, from a file like /proc/kallsyms.
#pragma once

#include "base/pool.h"
#include "symbolize/ranges.h"

// All zeros is an empty one, which is also what comes of a file that hides its addresses.
typedef struct st_kernel_symbols {
  st_ranges functions; // a value is an offset into `text`
  ST_VECTOR(char) text;
} st_kernel_symbols;

void st_kernel_symbols_read(st_kernel_symbols *symbols, const char *path);
void st_kernel_symbols_deinit(st_kernel_symbols *symbols);

// NULL if the address is in no function.
const char *st_kernel_symbols_find(const st_kernel_symbols *symbols, uint64_t address);
