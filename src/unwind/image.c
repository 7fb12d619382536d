#include "unwind/image.h"

#include <string.h>

enum { SMALLEST_PAGE = 4096 };

bool st_image_header_is_valid(const Elf64_Ehdr *header) {
  return memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 && header->e_ident[EI_CLASS] == ELFCLASS64 &&
         header->e_ident[EI_DATA] == ELFDATA2LSB && header->e_phentsize == sizeof(Elf64_Phdr);
}

static bool file_holds(const st_image *image, uint64_t offset, uint64_t size) {
  return offset <= image->file_size && size <= image->file_size - offset;
}

st_span st_image_span(const st_image *image, uintptr_t address) {
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    uint64_t into = address - image->bias - segment->p_vaddr;
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_R) || into >= segment->p_filesz)
      continue;
    if (!image->file)
      return (st_span){(const uint8_t *)address, segment->p_filesz - into, address};
    if (file_holds(image, segment->p_offset, segment->p_filesz))
      return (st_span){image->file + segment->p_offset + into, segment->p_filesz - into, address};
  }
  return (st_span){0};
}

static st_span span_of_size(const st_image *image, uint64_t file_address, uint64_t size) {
  st_span span = st_image_span(image, image->bias + file_address);
  span.size = ST_MIN(span.size, size);
  return span;
}

static uintptr_t read_build_id(const st_span *notes, size_t alignment, st_mapping *mapping) {
  for (st_scanner scanner = st_scan(notes, 0); scanner.at < scanner.end;) {
    uint64_t name_size = st_scan_fixed(&scanner, 4), size = st_scan_fixed(&scanner, 4);
    uint64_t type = st_scan_fixed(&scanner, 4);
    size_t name = scanner.at, id = ST_ROUND_UP(name + name_size, alignment);
    if (!st_scan_skip(&scanner, id + size - name))
      break;
    if (type == NT_GNU_BUILD_ID && name_size == 4 && memcmp(notes->bytes + name, "GNU", 4) == 0) {
      mapping->build_id_size = ST_MIN(size, ST_MAX_BUILD_ID);
      memcpy(mapping->build_id, notes->bytes + id, mapping->build_id_size);
      return notes->address + id;
    }
    st_scan_skip(&scanner, -scanner.at % alignment);
  }
  return 0;
}

uintptr_t st_image_describe(const st_image *image, st_mapping *mapping, st_unwind_module *module) {
  *mapping = (st_mapping){.start = UINT64_MAX, .bias = image->bias};
  *module = (st_unwind_module){0};
  uintptr_t build_id = 0;
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    if (segment->p_type == PT_LOAD) {
      uintptr_t start = image->bias + segment->p_vaddr;
      mapping->start = ST_MIN(mapping->start, start - start % SMALLEST_PAGE);
      if (segment->p_flags & PF_X)
        mapping->end = ST_MAX(mapping->end, start + segment->p_memsz);
    } else if (segment->p_type == PT_NOTE && !build_id) {
      st_span notes = span_of_size(image, segment->p_vaddr, segment->p_filesz);
      build_id = read_build_id(&notes, segment->p_align == 8 ? 8 : 4, mapping);
    } else if (segment->p_type == PT_GNU_EH_FRAME) {
      st_span header = span_of_size(image, segment->p_vaddr, segment->p_filesz);
      if (st_tables_read_header(&module->tables, &header))
        module->tables.frames = st_image_span(image, module->tables.frames.address);
    }
  }
  module->start = mapping->start;
  module->end = mapping->end;
  return build_id;
}

st_span st_image_find_frames(const st_image *image) {
  static const char wanted[] = ".eh_frame";
  const Elf64_Ehdr *header = (const void *)image->file;
  if (image->file_size < sizeof *header || header->e_shstrndx >= header->e_shnum ||
      !file_holds(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
    return (st_span){0};
  const uint8_t *sections = image->file + header->e_shoff;
  Elf64_Shdr names, section;
  memcpy(&names, sections + header->e_shstrndx * sizeof names, sizeof names);
  for (size_t i = 0; i < header->e_shnum; i++) {
    memcpy(&section, sections + i * sizeof section, sizeof section);
    uint64_t name = names.sh_offset + section.sh_name;
    if (file_holds(image, name, sizeof wanted) &&
        memcmp(image->file + name, wanted, sizeof wanted) == 0)
      return span_of_size(image, section.sh_addr, section.sh_size);
  }
  return (st_span){0};
}

bool st_module_from_file(st_unwind_module *module, const void *file, size_t size, uintptr_t bias) {
  const Elf64_Ehdr *header = file;
  st_image image = {.bias = bias, .file = file, .file_size = size};
  if (size < sizeof *header || !st_image_header_is_valid(header) || header->e_phoff % 8 ||
      !file_holds(&image, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr)))
    return false;
  image.segments = (const void *)(image.file + header->e_phoff);
  image.segment_count = header->e_phnum;
  st_mapping mapping;
  st_image_describe(&image, &mapping, module);
  module->entry = header->e_entry ? bias + header->e_entry : 0;
  if (!module->tables.frames.size)
    module->tables = (st_tables){.frames = st_image_find_frames(&image)};
  return module->start < module->end;
}

void st_module_move(st_unwind_module *module, uintptr_t distance) {
  module->start += distance;
  module->end += distance;
  module->entry += module->entry ? distance : 0;
  module->tables.frames.address += distance;
  module->tables.index_base += distance;
}
