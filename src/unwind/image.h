// Finds the parts of an ELF image that a walk needs. Any bytes are safe to parse.
#pragma once

#include <elf.h>

#include "core/module.h"
#include "unwind/space.h"

typedef struct st_image {
  const Elf64_Phdr *segments;
  size_t segment_count;
  uintptr_t bias;
  // The whole file, mapped or read. With NULL, the image is loaded in this process.
  const uint8_t *file;
  size_t file_size;
} st_image;

// Whether this starts a 64-bit, little-endian ELF file.
bool st_image_header_is_valid(const Elf64_Ehdr *header);

// Returns the bytes from `address` to the end of its segment, or an empty span.
st_span st_image_span(const st_image *image, uintptr_t address);

// Fills `mapping`, and `module` but for its entry and key. Returns the build id's address, or 0.
uintptr_t st_image_describe(const st_image *image, st_mapping *mapping, st_unwind_module *module);

// Finds .eh_frame by the section headers of `image->file`, which only a file with no .eh_frame_hdr
// needs. The span is empty if there is none.
st_span st_image_find_frames(const st_image *image);

// Describes an ELF file that another process has loaded with `bias`, but for the key. `file` is
// 8-byte aligned and must outlive `module`. If `module->tables` comes back with frames but no
// index, give it one with st_tables_build_index().
bool st_module_from_file(st_unwind_module *module, const void *file, size_t size, uintptr_t bias);

// Moves a module by `distance`, so that a file described once serves every process that maps it.
void st_module_move(st_unwind_module *module, uintptr_t distance);
