#pragma once

#include "symbolize/debug_files.h"
#include "symbolize/symbolize.h"

// The opening thread fills it in. Afterwards, only the naming thread changes `debug` and `tables`.
struct st_binary {
  st_files *files;
  st_elf image;     // empty if the file was not found
  const char *name; // the module's
  st_debug_files debug;
  bool is_kernel;
  bool from_memory;
  struct st_binary_tables *tables; // the naming thread's, from the first address on

  // The symbolizer's.
  uint64_t identity;
  unsigned idle_sweeps;
  st_files borrowed; // what `files` points to
};

// For a file that no process need have loaded. It borrows `path`. NULL if memory runs out.
st_binary *st_binary_of_file(st_files *files, const char *path);

void st_binary_destroy(st_binary *binary);
