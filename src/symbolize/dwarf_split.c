// With -gsplit-dwarf, a unit's entries stay in a file beside its object file.
#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbolize/dwarf_file.h"

// libdw opens the split file itself, and would wait for ever on a FIFO.
static bool has_split_file(st_dwarf_file *file, Dwarf_Die *skeleton) {
  const char *folder = st_dwarf_file_string(file, skeleton, DW_AT_comp_dir);
  const char *name = st_dwarf_file_string(file, skeleton, DW_AT_dwo_name);
  if (!name && !(name = st_dwarf_file_string(file, skeleton, DW_AT_GNU_dwo_name)))
    return false;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", *name != '/' && folder ? folder : "", name);
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

// It also maps that file, so a copy takes the mapping's place before the file can be cut short.
static void detach_split_file(Dwarf_Die *root) {
  size_t size;
  char *mapped = elf_rawfile(dwarf_getelf(dwarf_cu_getdwarf(root->cu)), &size);
  if (!mapped || (uintptr_t)mapped % getpagesize())
    return;
  void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy != MAP_FAILED && mremap(memcpy(copy, mapped, size), size, size,
                                   MREMAP_MAYMOVE | MREMAP_FIXED, mapped) == MAP_FAILED)
    munmap(copy, size);
}

Dwarf_Die st_dwarf_file_full_unit(st_dwarf_file *file, Dwarf_Die *root) {
  Dwarf_Die split = {0};
  if (!has_split_file(file, root) ||
      dwarf_cu_info(root->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 || !split.cu)
    return *root;
  detach_split_file(&split);
  return split;
}
