// The Dart SDK ships its VM stripped, with the names of its functions in a `.sym` file beside it.
#pragma once

#include "symbolize/extents.h"
#include "symbolize/symbols.h"

// All zeros is an empty one.
typedef struct st_dart_symbols {
  char *contents;
  size_t size;
} st_dart_symbols;

// Whether this is the SDK's VM, or a program that `dart compile exe` has made of it.
bool st_is_dart_vm(const st_elf *image, st_symbols *dynamic);

// Leaves it empty if there is no such file.
void st_dart_symbols_init(st_dart_symbols *symbols, st_files *files, const st_file *program);
void st_dart_symbols_deinit(st_dart_symbols *symbols);

// The function that begins at `start`, or NULL. The file does not say which build it is for, so the
// function must also end where its unwind table does.
const char *st_dart_symbols_find(const st_dart_symbols *symbols, st_extents *extents,
                                 const st_elf *image, uint64_t start);
