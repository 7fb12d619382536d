// The headers of a 64-bit, little-endian ELF image.
#pragma once

#include <elf.h>

#include "core/module.h"
#include "symbolize/file.h"

typedef struct st_elf {
  st_file *file;
  uint64_t base; // where it starts in the file
  Elf64_Ehdr header;
  Elf64_Phdr *segments;
  Elf64_Shdr *sections;
  size_t segment_count, section_count;
  char *section_names;
  size_t section_names_size;
  uint32_t build_id_size;
  uint8_t build_id[ST_MAX_BUILD_ID];
} st_elf;

// Fails if `file` is NULL or has no image at `base`, and then leaves `image` all zeros, which is an
// image with nothing in it.
bool st_elf_init(st_elf *image, st_file *file, uint64_t base);
void st_elf_deinit(st_elf *image);

bool st_elf_has_id(const st_elf *image, const uint8_t *build_id, size_t size);

bool st_elf_holds(const st_elf *image, uint64_t offset, uint64_t size);
bool st_elf_read(const st_elf *image, uint64_t offset, void *bytes, size_t size);

// The caller frees the bytes, which a NUL follows. NULL on failure.
void *st_elf_load(const st_elf *image, uint64_t offset, uint64_t size);

// These give NULL if there is none. A section must have bytes in the file.
const Elf64_Shdr *st_elf_section(const st_elf *image, const char *name);
const Elf64_Phdr *st_elf_segment(const st_elf *image, uint32_t type);

// The rest of the loaded segment that holds `address`, as a section; its size is 0 if none does.
Elf64_Shdr st_elf_from_address(const st_elf *image, uint64_t address);

// Whether the range has bytes, all in one executable segment. Linkers move the debug data of code
// that they drop to address 0 or 1, or out of the image.
bool st_elf_is_code(const st_elf *image, uint64_t start, uint64_t end);
