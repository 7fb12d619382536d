#include "symbolize/dwarf_unit.h"

#include <dwarf.h>
#include <limits.h>
#include <stdio.h>

enum { MOST_DEPTH = 512 };

typedef struct walk {
  st_dwarf_file *file;
  const st_elf *image;
  st_unit *unit;
} walk;

void st_dwarf_add_ranges(st_ranges *ranges, const st_elf *image, Dwarf_Die *die, uint64_t value) {
  Dwarf_Addr base, start, end;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
    if (st_elf_is_code(image, start, end) && !ST_PUSH(ranges, (st_range){start, end, value}))
      return;
}

static void add_body(const walk *state, Dwarf_Die *die) {
  st_unit *unit = state->unit;
  size_t first = unit->body_ranges.count;
  if ((!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges)) ||
      !ST_RESERVE(&unit->bodies, 1))
    return;
  st_dwarf_add_ranges(&unit->body_ranges, state->image, die, unit->bodies.count);
  if (unit->body_ranges.count > first)
    unit->bodies.items[unit->bodies.count++] =
        (st_body){.die = *die, .entry = unit->body_ranges.items[first].start};
}

// Steps to the next sibling. `children_end` is where the entry's children ended if they were just
// walked, which spares libdw a second pass over them. At the last sibling it fails, and leaves in
// `die->addr` the null entry that ends the list, or NULL.
static bool step(Dwarf_Die *die, uint8_t *children_end) {
  Dwarf_Die next = {.addr = children_end ? children_end + 1 : NULL, .cu = die->cu};
  bool more = children_end ? children_end[1] != 0 : dwarf_siblingof(die, &next) == 0;
  *die = next;
  return more;
}

// Returns the null entry that ends the children, or NULL.
static uint8_t *index_children(const walk *state, Dwarf_Die *outer, uint32_t parent, int depth) {
  st_scopes *scopes = &state->unit->scopes;
  Dwarf_Die die;
  if (depth == MOST_DEPTH || dwarf_child(outer, &die) != 0)
    return NULL;
  uint8_t *end;
  do {
    end = NULL;
    switch (dwarf_tag(&die)) {
    case DW_TAG_subprogram:
      add_body(state, &die);
      __attribute__((fallthrough));
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_enumeration_type:
      if (!ST_PUSH(scopes, (st_scope){die, parent}))
        return NULL;
      end = index_children(state, &die, scopes->count - 1, depth + 1);
      break;
    case DW_TAG_lexical_block:
      end = index_children(state, &die, parent, depth + 1);
      break;
    default:
      break;
    }
  } while (step(&die, end));
  return die.addr;
}

// libdw opens the split file itself, and would wait for ever on a FIFO.
static bool has_split_file(st_dwarf_file *file, Dwarf_Die *skeleton) {
  const char *folder = st_dwarf_file_string(file, skeleton, DW_AT_comp_dir);
  const char *name = st_dwarf_file_string(file, skeleton, DW_AT_dwo_name);
  if (!name && !(name = st_dwarf_file_string(file, skeleton, DW_AT_GNU_dwo_name)))
    return false;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", *name != '/' && folder ? folder : "", name);
  struct stat status;
  return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

st_unit *st_unit_create(st_dwarf_file *file, const st_elf *image, Dwarf_Die *root) {
  st_unit *unit = calloc(1, sizeof *unit);
  if (!unit)
    return NULL;
  unit->root = unit->skeleton = *root;
  Dwarf_Die split = {0};
  if (has_split_file(file, root) &&
      dwarf_cu_info(root->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) == 0 && split.cu)
    unit->root = split;
  index_children(&(walk){file, image, unit}, &unit->root, ST_ABSENT, 0);
  st_ranges_sort(&unit->body_ranges);
  return unit;
}

void st_unit_destroy(st_unit *unit) {
  for (size_t i = 0; i < unit->bodies.count; i++) {
    ST_FREE(&unit->bodies.items[i].calls);
    ST_FREE(&unit->bodies.items[i].call_ranges);
  }
  st_line_table_deinit(&unit->lines);
  st_map_deinit(&unit->first_copy);
  ST_FREE(&unit->scopes);
  ST_FREE(&unit->bodies);
  ST_FREE(&unit->body_ranges);
  free(unit);
}

st_line_table *st_unit_lines(st_unit *unit, st_dwarf_file *file, const st_elf *image) {
  Dwarf_Die *root = &unit->skeleton;
  if (!unit->lines_read && (file = st_dwarf_file_holding(file, root->addr)) &&
      dwarf_hasattr(root, DW_AT_stmt_list))
    st_line_table_read(&unit->lines, file, st_dwarf_number(root, DW_AT_stmt_list), image);
  unit->lines_read = true;
  return &unit->lines;
}

static int compare_position(const void *die, const void *scope) {
  uintptr_t a = (uintptr_t)((const Dwarf_Die *)die)->addr;
  uintptr_t b = (uintptr_t)((const st_scope *)scope)->die.addr;
  return (a > b) - (a < b);
}

st_scope *st_unit_parent(st_unit *unit, const Dwarf_Die *die) {
  st_scopes *scopes = &unit->scopes;
  if (!scopes->count)
    return NULL;
  st_scope *scope = bsearch(die, scopes->items, scopes->count, sizeof *scope, compare_position);
  return scope && scope->parent != ST_ABSENT ? &scopes->items[scope->parent] : NULL;
}

static uint8_t *index_calls(st_body *body, const st_elf *image, Dwarf_Die *outer, uint32_t parent,
                            int depth) {
  Dwarf_Die die;
  if (depth == MOST_DEPTH || dwarf_child(outer, &die) != 0)
    return NULL;
  uint8_t *end;
  do {
    int tag = dwarf_tag(&die);
    end = NULL;
    if (tag == DW_TAG_lexical_block) {
      end = index_calls(body, image, &die, parent, depth + 1);
    } else if (tag == DW_TAG_inlined_subroutine && ST_PUSH(&body->calls, (st_scope){die, parent})) {
      st_dwarf_add_ranges(&body->call_ranges, image, &die, body->calls.count - 1);
      end = index_calls(body, image, &die, body->calls.count - 1, depth + 1);
    }
  } while (step(&die, end));
  return die.addr;
}

uint32_t st_body_call_at(st_body *body, const st_elf *image, uint64_t address) {
  if (!body->expanded)
    index_calls(body, image, &body->die, ST_ABSENT, 0);
  body->expanded = true;
  for (size_t i = body->call_ranges.count; i-- > 0;) {
    const st_range *range = &body->call_ranges.items[i];
    if (address - range->start < range->end - range->start)
      return range->value;
  }
  return ST_ABSENT;
}
