#include "symbolize/elf_file.h"

#include <string.h>

#include "core/macros.h"
#include "symbolize/pages.h"

enum { MOST_NOTE_BYTES = 64 << 10 };

bool st_elf_holds(const st_elf *image, uint64_t offset, uint64_t size) {
  uint64_t file_size = image->file ? image->file->status.st_size : 0;
  return image->base < file_size && offset <= file_size - image->base &&
         size <= file_size - image->base - offset;
}

bool st_elf_read(const st_elf *image, uint64_t offset, void *bytes, size_t size) {
  return st_elf_holds(image, offset, size) &&
         st_file_read(image->file, image->base + offset, bytes, size);
}

void *st_elf_load(const st_elf *image, uint64_t offset, uint64_t size) {
  char *bytes = st_elf_holds(image, offset, size) ? malloc(size + 1) : NULL;
  if (!bytes)
    return NULL;
  st_pages_prepare(bytes, size);
  bytes[size] = '\0';
  if (st_elf_read(image, offset, bytes, size))
    return bytes;
  free(bytes);
  return NULL;
}

static void find_build_id(st_elf *image, uint64_t offset, uint64_t size, uint64_t alignment) {
  size = ST_MIN(size, MOST_NOTE_BYTES);
  alignment = alignment == 8 ? 8 : 4;
  char *notes = image->build_id_size ? NULL : st_elf_load(image, offset, size);
  Elf64_Nhdr note;
  for (uint64_t at = 0; notes && at + sizeof note <= size;) {
    memcpy(&note, notes + at, sizeof note);
    const char *name = notes + at + sizeof note;
    uint64_t value = ST_ROUND_UP(at + sizeof note + note.n_namesz, alignment);
    if (value + note.n_descsz > size)
      break;
    if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == 4 && memcmp(name, "GNU", 4) == 0) {
      image->build_id_size = ST_MIN(note.n_descsz, ST_MAX_BUILD_ID);
      memcpy(image->build_id, notes + value, image->build_id_size);
      break;
    }
    at = ST_ROUND_UP(value + note.n_descsz, alignment);
  }
  free(notes);
}

static void read_sections(st_elf *image) {
  const Elf64_Ehdr *header = &image->header;
  if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shstrndx >= header->e_shnum)
    return;
  image->sections = st_elf_load(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
  if (!image->sections)
    return;
  const Elf64_Shdr *names = &image->sections[header->e_shstrndx];
  image->section_names = st_elf_load(image, names->sh_offset, names->sh_size);
  if (!image->section_names)
    return;
  image->section_names_size = names->sh_size;
  image->section_count = header->e_shnum;
}

bool st_elf_init(st_elf *image, st_file *file, uint64_t base) {
  *image = (st_elf){.file = file, .base = base};
  Elf64_Ehdr *header = &image->header;
  if (!st_elf_read(image, 0, header, sizeof *header) ||
      memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
      header->e_ident[EI_DATA] != ELFDATA2LSB) {
    *image = (st_elf){0};
    return false;
  }
  if (header->e_phentsize == sizeof(Elf64_Phdr))
    image->segments = st_elf_load(image, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
  image->segment_count = image->segments ? header->e_phnum : 0;
  read_sections(image);

  for (size_t i = 0; i < image->section_count; i++) {
    const Elf64_Shdr *section = &image->sections[i];
    if (section->sh_type == SHT_NOTE)
      find_build_id(image, section->sh_offset, section->sh_size, section->sh_addralign);
  }
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    if (segment->p_type == PT_NOTE)
      find_build_id(image, segment->p_offset, segment->p_filesz, segment->p_align);
  }
  return true;
}

void st_elf_deinit(st_elf *image) {
  free(image->segments);
  free(image->sections);
  free(image->section_names);
  *image = (st_elf){0};
}

bool st_elf_has_id(const st_elf *image, const uint8_t *build_id, size_t size) {
  return size && image->build_id_size == size && memcmp(image->build_id, build_id, size) == 0;
}

const Elf64_Shdr *st_elf_section(const st_elf *image, const char *name) {
  for (size_t i = 0; i < image->section_count; i++) {
    const Elf64_Shdr *section = &image->sections[i];
    if (section->sh_type != SHT_NOBITS && section->sh_name < image->section_names_size &&
        strcmp(image->section_names + section->sh_name, name) == 0)
      return section;
  }
  return NULL;
}

const Elf64_Phdr *st_elf_segment(const st_elf *image, uint32_t type) {
  for (size_t i = 0; i < image->segment_count; i++)
    if (image->segments[i].p_type == type)
      return &image->segments[i];
  return NULL;
}

Elf64_Shdr st_elf_from_address(const st_elf *image, uint64_t address) {
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    uint64_t into = address - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && into < segment->p_filesz)
      return (Elf64_Shdr){.sh_addr = address,
                          .sh_offset = segment->p_offset + into,
                          .sh_size = segment->p_filesz - into};
  }
  return (Elf64_Shdr){0};
}

bool st_elf_is_code(const st_elf *image, uint64_t start, uint64_t end) {
  if (start <= 1 || start >= end)
    return false;
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X) && segment->p_vaddr <= start &&
        end - segment->p_vaddr <= segment->p_memsz)
      return true;
  }
  return false;
}
