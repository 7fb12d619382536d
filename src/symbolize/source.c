#include "symbolize/source.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/macros.h"

// Not dwarf_getaranges, which reads the start of every unit.
static void list_indexed_units(st_source *source) {
  st_section *section = &source->file->sections[ST_DEBUG_ARANGES];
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
      if (pair[0] > 1 && pair[1] && st_image_is_code(source->image, range.start, range.end) &&
          !ST_PUSH(&source->unit_ranges, range))
        break;
    }
  }
  st_ranges_sort(&source->unit_ranges);
}

// Clang writes no index, and its objects can be linked with others that have one.
static void list_other_units(st_source *source) {
  source->all_units_listed = true;
  st_map indexed = {0};
  for (size_t i = 0; i < source->unit_ranges.count; i++)
    st_map_set(&indexed, source->unit_ranges.items[i].value, 0);
  Dwarf_Die root;
  for (uint64_t at = 0, end; st_dwarf_file_unit(source->file, at, false, &root, &end); at = end)
    if (st_map_get(&indexed, at) == ST_ABSENT)
      st_dwarf_add_ranges(&source->unit_ranges, source->image, &root, at);
  st_map_deinit(&indexed);
  st_ranges_sort(&source->unit_ranges);
}

void st_source_init(st_source *source, st_dwarf_file *file, const st_image *image,
                    st_symbols *symbols, st_pool *strings) {
  *source = (st_source){.file = file, .image = image, .symbols = symbols, .strings = strings};
  if (file)
    list_indexed_units(source);
}

void st_source_deinit(st_source *source) {
  for (size_t i = 0; i < source->units.count; i++)
    st_unit_destroy(source->units.items[i]);
  ST_FREE(&source->units);
  ST_FREE(&source->unit_ranges);
  ST_FREE(&source->functions);
  st_map_deinit(&source->unit_by_root);
  st_map_deinit(&source->path_by_spelling);
  st_map_deinit(&source->function_by_entry);
  st_dwarf_file_destroy(source->file);
}

st_unit *st_source_unit(st_source *source, Dwarf_Die *die) {
  Dwarf_Die root;
  if (!dwarf_diecu(die, &root, NULL, NULL))
    return NULL;
  uint32_t index = st_map_get(&source->unit_by_root, (uintptr_t)root.addr);
  if (index != ST_ABSENT)
    return source->units.items[index];
  st_unit *unit =
      ST_RESERVE(&source->units, 1) ? st_unit_create(source->file, source->image, &root) : NULL;
  if (!unit)
    return NULL;
  st_map_set(&source->unit_by_root, (uintptr_t)unit->root.addr, source->units.count);
  st_map_set(&source->unit_by_root, (uintptr_t)root.addr, source->units.count);
  source->units.items[source->units.count++] = unit;
  return unit;
}

static st_unit *unit_at(st_source *source, uint64_t address) {
  const st_range *range = st_ranges_find(&source->unit_ranges, address);
  if (!range && !source->all_units_listed) {
    list_other_units(source);
    range = st_ranges_find(&source->unit_ranges, address);
  }
  Dwarf_Die root;
  return range && st_dwarf_file_unit(source->file, range->value, true, &root, NULL)
             ? st_source_unit(source, &root)
             : NULL;
}

// Drops `.` and `..` steps, so that one file has one spelling.
static void tidy_path(char *path) {
  char *first = path + (*path == '/'), *out = first, *floor = first;
  for (char *step = first; *step; step += strspn(step, "/")) {
    size_t length = strcspn(step, "/");
    bool up = length == 2 && strncmp(step, "..", 2) == 0;
    if (up && out > floor) {
      while (out > floor && *--out != '/') {
      }
    } else if (length > 1 || (length == 1 && *step != '.')) {
      if (out > first)
        *out++ = '/';
      memmove(out, step, length);
      out += length;
      floor = up ? out : floor;
    }
    step += length;
  }
  *out = '\0';
}

static const char *whole_path(st_source *source, st_unit *unit, const char *spelling) {
  uint32_t index = spelling ? st_map_get(&source->path_by_spelling, (uintptr_t)spelling) : 0;
  if (!spelling || index != ST_ABSENT)
    return spelling ? source->strings->list.items[index].bytes : NULL;
  const char *folder = st_dwarf_file_string(source->file, &unit->skeleton, DW_AT_comp_dir);
  bool joined = *spelling == '/' || !folder || !*folder ||
                (*folder != '/' && strncmp(spelling, folder, strlen(folder)) == 0);
  char path[PATH_MAX], real[PATH_MAX];
  snprintf(path, sizeof path, "%s%s%s", joined ? "" : folder, joined ? "" : "/", spelling);
  // Only the file system knows where `..` leads from a symbolic link.
  char *best = *path == '/' && strstr(path, "/../") && realpath(path, real) ? real : path;
  tidy_path(best);
  index = st_pool_intern(source->strings, best, strlen(best));
  if (index == ST_ABSENT)
    return NULL;
  st_map_set(&source->path_by_spelling, (uintptr_t)spelling, index);
  return source->strings->list.items[index].bytes;
}

const char *st_source_path(st_source *source, st_unit *unit, Dwarf_Die *die, unsigned attribute) {
  Dwarf_Die root = unit->skeleton;
  Dwarf_Files *files;
  if (!dwarf_hasattr(die, attribute) ||
      (die->cu != unit->root.cu && !dwarf_diecu(die, &root, NULL, NULL)) ||
      !st_dwarf_file_fetch_lines(source->file, &root) ||
      dwarf_getsrcfiles(&root, &files, NULL) != 0)
    return NULL;
  const char *spelling = dwarf_filesrc(files, st_dwarf_number(die, attribute), NULL, NULL);
  return whole_path(source, unit, spelling && strcmp(spelling, "???") != 0 ? spelling : NULL);
}

static st_place line_at(st_source *source, st_unit *unit, uint64_t address) {
  Dwarf_Line *row = st_dwarf_file_fetch_lines(source->file, &unit->skeleton)
                        ? dwarf_getsrc_die(&unit->skeleton, address)
                        : NULL;
  int line, column;
  if (!row || dwarf_lineno(row, &line) != 0 || dwarf_linecol(row, &column) != 0 || line == 0)
    return (st_place){0};
  return (st_place){.file = whole_path(source, unit, dwarf_linesrc(row, NULL, NULL)),
                    .line = line,
                    .column = column};
}

void st_source_find(st_source *source, uint64_t address, st_places *places) {
  st_unit *unit = source->file ? unit_at(source, address) : NULL;
  if (!unit)
    return;
  st_place place = line_at(source, unit, address);
  const st_range *range = st_ranges_find(&unit->body_ranges, address);
  if (range) {
    st_body *body = &unit->bodies.items[range->value];
    for (uint32_t index = st_body_call_at(body, source->image, address); index != ST_ABSENT;) {
      st_scope *call = &body->calls.items[index];
      place.function = st_source_function(source, unit, &call->die);
      if (place.function.name && !ST_PUSH(places, place))
        break;
      place = (st_place){.file = st_source_path(source, unit, &call->die, DW_AT_call_file),
                         .line = st_dwarf_number(&call->die, DW_AT_call_line),
                         .column = st_dwarf_number(&call->die, DW_AT_call_column)};
      index = call->parent;
    }
    place.function = st_source_function(source, unit, &body->die);
  }
  if (!ST_PUSH(places, place))
    places->count = 0;
}
