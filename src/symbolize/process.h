// What /proc shows of a process's loaded images.
#pragma once

#include <limits.h>

#include "core/module.h"
#include "symbolize/file.h"

// The mapping that holds an address.
typedef struct st_region {
  int thread; // a live thread, through which /proc shows the process
  uint64_t start, end, offset, inode;
  char path[PATH_MAX];
} st_region;

// Fails if the process has ended or has nothing there.
bool st_process_region(int pid, uint64_t address, st_region *region);

// The same, for a mapped file with this base name.
bool st_process_region_named(int pid, const char *name, st_region *region);

// A file made of an image's loaded headers, dynamic symbols and unwind tables, or NULL.
st_file *st_process_copy_image(st_files *files, int thread, const st_mapping *mapping);

// A copy of this process's vDSO, which is every 64-bit process's, or NULL.
st_file *st_process_copy_vdso(st_files *files);
