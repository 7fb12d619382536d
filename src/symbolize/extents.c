#include "symbolize/extents.h"

#include <string.h>

#include "core/macros.h"

static void read_tables(st_extents *extents, const st_elf *image) {
  st_tables *tables = &extents->tables;
  const Elf64_Phdr *header = st_elf_segment(image, PT_GNU_EH_FRAME);
  if (header && (extents->index = st_elf_load(image, header->p_offset, header->p_filesz)))
    st_tables_read_header(tables, &(st_span){extents->index, header->p_filesz, header->p_vaddr});
  const Elf64_Shdr *section = st_elf_section(image, ".eh_frame");
  Elf64_Shdr frames = section ? *section : st_elf_from_address(image, tables->frames.address);
  st_section_init(&extents->frames, image, &frames);
  if (!st_section_fetch(&extents->frames, 0, tables->index_count ? 0 : extents->frames.size)) {
    *tables = (st_tables){0};
    return;
  }
  tables->frames = (st_span){extents->frames.bytes, extents->frames.size, frames.sh_addr};
  if (tables->index_count)
    return;
  size_t count = st_tables_build_index(tables, NULL, 0);
  free(extents->index);
  if ((extents->index = calloc(count + 1, sizeof(st_index_entry))))
    st_tables_build_index(tables, extents->index, count);
}

void st_extents_deinit(st_extents *extents) {
  st_section_deinit(&extents->frames);
  free(extents->index);
}

// Only the start of an entry is read, and of the one that it shares with others.
static bool fetch_entry(st_section *frames, uint64_t offset) {
  enum { MOST_START_BYTES = 256 };
  uint32_t words[4] = {0};
  if (!st_section_fetch_some(frames, offset, MOST_START_BYTES))
    return false;
  memcpy(words, frames->bytes + offset, ST_MIN(sizeof words, frames->size - offset));
  size_t link = words[0] == UINT32_MAX ? 3 : 1; // it follows the length
  return st_section_fetch_some(frames, offset + link * sizeof *words - words[link],
                               MOST_START_BYTES);
}

bool st_extents_find(st_extents *extents, const st_elf *image, uint64_t address, uint64_t *start) {
  if (!extents->read)
    read_tables(extents, image);
  extents->read = true;
  st_function_entry entry;
  if (!extents->tables.index_count ||
      !fetch_entry(&extents->frames, st_tables_nearest(&extents->tables, address)) ||
      !st_tables_find(&extents->tables, address, &entry))
    return false;
  *start = entry.start;
  return true;
}
