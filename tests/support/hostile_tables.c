#include "support/hostile_tables.h"

#include <stdlib.h>
#include <string.h>

#include "unwind/walk.h"

enum { BASE = 1 << 20, MAX_FUNCTIONS = 64, LIMIT = 8 };

typedef struct sandbox {
  st_space space;
  stacktick_reader reader;
  st_unwind_module module;
} sandbox;

static bool find(st_space *space, uintptr_t address, st_address_range *memo,
                 st_unwind_module *module) {
  (void)memo;
  *module = ST_CONTAINER_OF(space, sandbox, space)->module;
  return address >= module->start && address < module->end;
}

// Outside the bytes, memory holds addresses within them, so that walks go on.
static bool invent(stacktick_reader *reader, uintptr_t address, void *out, size_t size) {
  uintptr_t word = BASE + address * 31 % (reader->end - reader->start + 1);
  memset(out, 0, size);
  memcpy(out, &word, ST_MIN(size, sizeof word));
  return address >> 40 == 0;
}

size_t walk_hostile_tables(const uint8_t *bytes, size_t size) {
  static st_rule_cache cache;
  sandbox box = {{find, &cache}, {BASE, BASE + size, (uintptr_t)bytes - BASE, invent}};
  if (!st_module_from_file(&box.module, bytes, size, BASE))
    box.module = (st_unwind_module){.end = UINTPTR_MAX, .tables.frames = {bytes, size, BASE}};
  st_tables *tables = &box.module.tables;
  st_index_entry *index = NULL;
  if (!tables->index_count) {
    size_t count = st_tables_build_index(tables, NULL, 0);
    index = malloc(count * sizeof *index + 1);
    st_tables_build_index(tables, index, index ? count : 0);
  }

  size_t found = 0;
  for (size_t i = 0; i < ST_MIN(tables->index_count, MAX_FUNCTIONS) * 4; i++) {
    st_index_entry entry;
    memcpy(&entry, (const char *)tables->index + i / 4 * sizeof entry, sizeof entry);
    uintptr_t pc = tables->index_base + entry.function + (1 << i % 4 * 2) - 1;
    st_walk_request request = {&box.space, &box.reader, {pc, 2 * BASE, 3 * BASE, BASE}, i & 1};
    stacktick_frame frames[LIMIT];
    stacktick_sample_info info = {0};
    st_walk(&request, frames, LIMIT, &info);
    if (info.frame_count > LIMIT || info.end >= STACKTICK_END_COUNT)
      abort();
    found += info.frame_count;
  }
  free(index);
  return found;
}
