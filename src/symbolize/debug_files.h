// Finds the files that an image's symbols and DWARF were moved to. Each function fills `found`,
// or leaves it empty. `root` is the folder that the image's process sees as "/", or "" for ours.
#pragma once

#include "symbolize/elf_file.h"

// By build id or debug link, and then from debuginfod if DEBUGINFOD_URLS is set.
bool st_find_debug_file(st_files *files, const char *root, const st_elf *image, st_elf *found);

// The DWARF that dwz made `image` share with others.
bool st_find_shared_dwarf(st_files *files, const char *root, const st_elf *image, st_elf *found);

// The compressed symbol table that some distributions leave in a stripped image (MiniDebugInfo).
bool st_find_embedded_symbols(st_files *files, const st_elf *image, st_elf *found);
