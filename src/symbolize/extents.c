#include "symbolize/extents.h"

static void read_tables(st_extents *extents, const st_elf *image) {
  st_tables *tables = &extents->tables;
  const Elf64_Phdr *header = st_elf_segment(image, PT_GNU_EH_FRAME);
  if (header && (extents->index = st_elf_load(image, header->p_offset, header->p_filesz)))
    st_tables_read_header(tables, &(st_span){extents->index, header->p_filesz, header->p_vaddr});
  const Elf64_Shdr *section = st_elf_section(image, ".eh_frame");
  Elf64_Shdr frames = section ? *section : st_elf_from_address(image, tables->frames.address);
  extents->frames = st_elf_load(image, frames.sh_offset, frames.sh_size);
  tables->frames = (st_span){extents->frames, extents->frames ? frames.sh_size : 0, frames.sh_addr};
  if (tables->index_count)
    return;
  size_t count = st_tables_build_index(tables, NULL, 0);
  free(extents->index);
  if ((extents->index = calloc(count + 1, sizeof(st_index_entry))))
    st_tables_build_index(tables, extents->index, count);
}

void st_extents_deinit(st_extents *extents) {
  free(extents->frames);
  free(extents->index);
}

bool st_extents_find(st_extents *extents, const st_elf *image, uint64_t address, uint64_t *start) {
  if (!extents->read)
    read_tables(extents, image);
  extents->read = true;
  st_function_entry entry;
  if (!st_tables_find(&extents->tables, address, &entry))
    return false;
  *start = entry.start;
  return true;
}
