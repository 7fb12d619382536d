#include "symbolize/extents.h"

#include <dwarf.h>
#include <string.h>

static Elf64_Shdr find_table(const st_image *image) {
  const Elf64_Shdr *section = st_image_section(image, ".eh_frame");
  if (section)
    return *section;
  const Elf64_Phdr *segment = st_image_segment(image, PT_GNU_EH_FRAME);
  struct {
    uint8_t version, encodings[3];
    int32_t table;
  } header;
  if (!segment || !st_image_read(image, segment->p_offset, &header, sizeof header) ||
      header.encodings[0] != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
    return (Elf64_Shdr){0};
  return st_image_from_address(image, segment->p_vaddr + 4 + header.table);
}

// Assemblers write every range as two 4-byte numbers, the first relative to itself. Any other
// encoding comes out as a range that is not code.
void st_extents_read(st_ranges *extents, const st_image *image) {
  Elf64_Shdr table = find_table(image);
  char *bytes = st_image_load(image, table.sh_offset, table.sh_size);
  struct {
    uint32_t length, common_entry;
    int32_t start;
    uint32_t size;
  } entry;
  for (uint64_t at = 0; bytes && at + sizeof entry <= table.sh_size; at += 4ULL + entry.length) {
    memcpy(&entry, bytes + at, sizeof entry);
    if (entry.length == 0)
      break;
    uint64_t start = table.sh_addr + at + 8 + entry.start, end = start + entry.size;
    if (entry.common_entry && st_image_is_code(image, start, end) &&
        !ST_PUSH(extents, (st_range){start, end}))
      break;
  }
  free(bytes);
  st_ranges_sort(extents);
}
