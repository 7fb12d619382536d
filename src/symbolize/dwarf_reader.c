#include "symbolize/dwarf_reader.h"

#include <dwarf.h>
#include <string.h>

// Not dwarf_getaranges, which reads the start of every unit.
static void list_indexed_units(st_dwarf_reader *reader) {
  st_section *section = &reader->file->sections[ST_DEBUG_ARANGES];
  const uint8_t *bytes = st_section_fetch(section, 0, section->size);
  struct __attribute__((packed)) {
    uint32_t length;
    uint16_t version;
    uint32_t unit;
    uint8_t address_size, segment_size, padding[4];
  } set;
  for (uint64_t at = 0, end; bytes && at + sizeof set <= section->size; at = end) {
    memcpy(&set, bytes + at, sizeof set);
    end = at + sizeof set.length + set.length;
    if (end > section->size || set.version != 2 || set.address_size != 8)
      break;
    uint64_t pair[2];
    for (at += sizeof set; at + sizeof pair <= end; at += sizeof pair) {
      memcpy(pair, bytes + at, sizeof pair);
      st_range range = {pair[0], pair[0] + pair[1], set.unit};
      if (st_elf_is_code(reader->image, range.start, range.end) &&
          !ST_PUSH(&reader->unit_ranges, range))
        break;
    }
  }
  st_ranges_sort(&reader->unit_ranges);
}

// Clang writes no index, and its objects can be linked with others that have one.
static void list_other_units(st_dwarf_reader *reader) {
  reader->all_units_listed = true;
  st_map indexed = {0};
  for (size_t i = 0; i < reader->unit_ranges.count; i++)
    st_map_set(&indexed, reader->unit_ranges.items[i].value, 0);
  Dwarf_Die root;
  for (uint64_t at = 0, end; st_dwarf_file_unit(reader->file, at, false, &root, &end); at = end)
    if (st_map_get(&indexed, at) == ST_ABSENT)
      st_dwarf_add_ranges(&reader->unit_ranges, reader->image, &root, at);
  st_map_deinit(&indexed);
  st_ranges_sort(&reader->unit_ranges);
}

void st_dwarf_reader_init(st_dwarf_reader *reader, st_dwarf_file *file, const st_elf *image,
                          st_symbols *symbols, st_pool *strings) {
  *reader = (st_dwarf_reader){.file = file, .image = image, .symbols = symbols, .strings = strings};
  if (file)
    list_indexed_units(reader);
}

void st_dwarf_reader_deinit(st_dwarf_reader *reader) {
  for (size_t i = 0; i < reader->units.count; i++)
    st_unit_destroy(reader->units.items[i]);
  ST_FREE(&reader->units);
  ST_FREE(&reader->unit_ranges);
  ST_FREE(&reader->functions);
  st_map_deinit(&reader->unit_by_root);
  st_map_deinit(&reader->path_by_spelling);
  st_map_deinit(&reader->function_by_entry);
  st_dwarf_file_destroy(reader->file);
}

st_unit *st_dwarf_reader_unit(st_dwarf_reader *reader, Dwarf_Die *die) {
  Dwarf_Die root;
  if (!dwarf_diecu(die, &root, NULL, NULL))
    return NULL;
  uint32_t index = st_map_get(&reader->unit_by_root, (uintptr_t)root.addr);
  if (index != ST_ABSENT)
    return reader->units.items[index];
  st_unit *unit =
      ST_RESERVE(&reader->units, 1) ? st_unit_create(reader->file, reader->image, &root) : NULL;
  if (!unit)
    return NULL;
  st_map_set(&reader->unit_by_root, (uintptr_t)unit->root.addr, reader->units.count);
  st_map_set(&reader->unit_by_root, (uintptr_t)root.addr, reader->units.count);
  reader->units.items[reader->units.count++] = unit;
  return unit;
}

static st_unit *unit_at(st_dwarf_reader *reader, uint64_t address) {
  const st_range *range = st_ranges_find(&reader->unit_ranges, address);
  if (!range && !reader->all_units_listed) {
    list_other_units(reader);
    range = st_ranges_find(&reader->unit_ranges, address);
  }
  Dwarf_Die root;
  return range && st_dwarf_file_unit(reader->file, range->value, true, &root, NULL)
             ? st_dwarf_reader_unit(reader, &root)
             : NULL;
}

static st_place place_of_line(st_dwarf_reader *reader, st_unit *unit, uint64_t address) {
  st_line_row row = st_line_table_find(st_unit_lines(unit, reader->file, reader->image), address);
  if (!row.line)
    return (st_place){0};
  return (st_place){.file = st_dwarf_reader_path(reader, unit, &unit->root, row.file),
                    .line = row.line,
                    .column = row.column};
}

static st_place place_of_call(st_dwarf_reader *reader, st_unit *unit, Dwarf_Die *call) {
  uint32_t line = st_dwarf_number(call, DW_AT_call_line);
  if (!line)
    return (st_place){0};
  return (st_place){
      .file = st_dwarf_reader_path(reader, unit, call, st_dwarf_number(call, DW_AT_call_file)),
      .line = line,
      .column = st_dwarf_number(call, DW_AT_call_column)};
}

// GCC splits a function in two and may inline one half back into the other. It puts that call,
// which the program never makes, at the function's own name.
static bool is_own_half(const stacktick_function *callee, const stacktick_function *caller,
                        const st_place *call) {
  return callee->name == caller->name && callee->file == caller->file &&
         callee->line == caller->line && call->line == caller->line &&
         call->column == caller->column;
}

void st_dwarf_reader_find(st_dwarf_reader *reader, uint64_t address, st_places *places) {
  st_unit *unit = reader->file ? unit_at(reader, address) : NULL;
  if (!unit)
    return;
  st_place place = place_of_line(reader, unit, address);
  st_body *body = st_unit_body_at(unit, reader->image, address);
  uint32_t index = body ? st_body_call_at(body, reader->image, address) : ST_ABSENT;
  if (body)
    place.function = st_dwarf_reader_function(reader, unit, st_body_entry(body, index));
  for (; index != ST_ABSENT; index = body->calls.items[index].parent) {
    st_scope *call = &body->calls.items[index];
    st_place caller = place_of_call(reader, unit, &call->die);
    caller.function = st_dwarf_reader_function(reader, unit, st_body_entry(body, call->parent));
    if (is_own_half(&place.function, &caller.function, &caller))
      continue;
    if (place.function.name && !ST_PUSH(places, place))
      break;
    place = caller;
  }
  if (index != ST_ABSENT || !ST_PUSH(places, place))
    places->count = 0;
}
