// Finds the files that an image's symbols and DWARF were moved to.
#pragma once

#include "symbolize/elf_file.h"

// All zeros is none found.
typedef struct st_debug_files {
  st_elf separate; // by build id or debug link
  st_elf shared;   // the DWARF that dwz made it share with others
} st_debug_files;

// Looks for those that are needed and not yet found, under the folder `root`. With "" for that, it
// also asks debuginfod if DEBUGINFOD_URLS is set, which can take long.
void st_debug_files_find(st_debug_files *found, st_files *files, const char *root,
                         const st_elf *image);
void st_debug_files_deinit(st_debug_files *found);

// The compressed symbol table that some distributions leave in a stripped image (MiniDebugInfo).
bool st_find_embedded_symbols(st_files *files, const st_elf *image, st_elf *found);
