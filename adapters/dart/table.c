// AOT frames name no Code object. The isolate group's object store has a table of them by address.
#include "dart/code.h"

enum { GROWABLE_DATA = 24, GROWABLE_SIZE = 32 };
enum {
  TABLE_CODE_OBJECTS = 8,
  TABLE_LENGTH = 16,
  TABLE_DATA = 24,
  TABLE_START = 32,
  TABLE_END = 40,
  TABLE_SIZE = 48
};
enum { DATA_LENGTH = 4, DATA_FIRST_WITH_CODE = 8, DATA_ENTRIES = 16, ENTRY_SIZE = 8 };

// Both structures change with every release, so the way is found by trying their fields.
enum { GROUP_FIELDS = 16, STORE_FIELDS = 512, MOST_SEARCHES = 2000, SEARCH_PAUSE_NS = 1000000 };

static bool follow(st_dart_heap heap, uintptr_t group, uint32_t path, st_dart_table *found) {
  uintptr_t store = st_peek(heap.reader, group + path / STORE_FIELDS * sizeof group);
  st_dart_object list =
      store && !(store & 7) ? st_peek(heap.reader, store + path % STORE_FIELDS * sizeof store) : 0;
  if (st_dart_size(heap, list) != GROWABLE_SIZE)
    return false;
  st_dart_object table = st_dart_element(heap, st_dart_field(heap, list, GROWABLE_DATA), 0);
  if (st_dart_size(heap, table) != TABLE_SIZE)
    return false;
  *found = (st_dart_table){
      st_dart_field(heap, table, TABLE_START), st_dart_field(heap, table, TABLE_END),
      st_dart_field(heap, table, TABLE_DATA), st_dart_field(heap, table, TABLE_CODE_OBJECTS)};
  uintptr_t length = st_dart_field(heap, table, TABLE_LENGTH);
  return found->start < found->end && !(found->entries & 3) && length &&
         length == st_dart_field(heap, found->code_objects, ST_DART_ARRAY_LENGTH) / 2 &&
         length + st_peek32(heap.reader, found->entries + DATA_FIRST_WITH_CODE) ==
             st_peek32(heap.reader, found->entries + DATA_LENGTH);
}

bool st_dart_find_table(st_dart_heap heap, uintptr_t group, st_dart_table *table) {
  st_dart *dart = heap.dart;
  uint32_t path = __atomic_load_n(&dart->table_path, __ATOMIC_RELAXED);
  if (path)
    return follow(heap, group, path, table);
  // A group that is still loading its snapshot has no table yet, and a large one takes a while.
  if (__atomic_load_n(&dart->failed_searches, __ATOMIC_RELAXED) >= MOST_SEARCHES ||
      stacktick_now() < __atomic_load_n(&dart->next_search_ns, __ATOMIC_RELAXED))
    return false;
  for (path = 1; path < GROUP_FIELDS * STORE_FIELDS; path++) {
    if (follow(heap, group, path, table)) {
      __atomic_store_n(&dart->table_path, path, __ATOMIC_RELAXED);
      return true;
    }
  }
  __atomic_store_n(&dart->next_search_ns, stacktick_now() + SEARCH_PAUSE_NS, __ATOMIC_RELAXED);
  if (__atomic_add_fetch(&dart->failed_searches, 1, __ATOMIC_RELAXED) == MOST_SEARCHES)
    dart->target->note(
        dart->target,
        "Dart: compiled functions are unnamed, as this VM's table of them was not found.");
  return false;
}

st_dart_code st_dart_code_in_table(st_dart_heap heap, const st_dart_table *table,
                                   uintptr_t address) {
  uintptr_t entries = table->entries + DATA_ENTRIES;
  size_t low = 0, high = st_peek32(heap.reader, table->entries + DATA_LENGTH);
  while (high - low > 1) {
    size_t middle = (low + high) / 2;
    if (table->start + st_peek32(heap.reader, entries + middle * ENTRY_SIZE) <= address)
      low = middle;
    else
      high = middle;
  }
  // With --dwarf-stack-traces, most instructions have no Code object.
  st_dart_code code = {
      st_dart_element(heap, table->code_objects,
                      low - st_peek32(heap.reader, table->entries + DATA_FIRST_WITH_CODE)),
      table->start + st_peek32(heap.reader, entries + low * ENTRY_SIZE)};
  enum { LONGEST_PREAMBLE = 128 }; // the check of a receiver's class, ahead of the entry point
  if (code.start > address ||
      st_dart_field(heap, code.object, ST_DART_CODE_ENTRY_POINT) - code.start > LONGEST_PREAMBLE)
    code.object = 0;
  return code;
}
