#include "symbolize/dwarf_unit.h"

#include <dwarf.h>

enum { MOST_DEPTH = 512 };

void st_dwarf_add_ranges(st_ranges *ranges, const st_elf *image, Dwarf_Die *die, uint64_t value) {
  Dwarf_Addr base, start, end;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
    if (st_elf_is_code(image, start, end) && !ST_PUSH(ranges, (st_range){start, end, value}))
      return;
}

static void add_body(st_unit *unit, const st_elf *image, Dwarf_Die *die) {
  size_t first = unit->body_ranges.count;
  if ((!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges)) ||
      !ST_RESERVE(&unit->bodies, 1))
    return;
  st_dwarf_add_ranges(&unit->body_ranges, image, die, unit->bodies.count);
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

static bool is_namespace(int tag) { return tag == DW_TAG_namespace || tag == DW_TAG_module; }

static bool is_type_or_function(int tag) {
  return tag == DW_TAG_subprogram || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
         tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

// Stays out of types, whose members make up most of a C++ unit and seldom have code there. Like the
// other walks, it returns the null entry that ends the children, or NULL.
static uint8_t *index_outer(st_unit *unit, const st_elf *image, Dwarf_Die *outer, uint32_t parent,
                            int depth) {
  Dwarf_Die die;
  if (depth == MOST_DEPTH || dwarf_child(outer, &die) != 0)
    return NULL;
  uint8_t *end;
  do {
    int tag = dwarf_tag(&die);
    if ((is_namespace(tag) || is_type_or_function(tag)) &&
        !ST_PUSH(&unit->scopes, (st_scope){die, parent}))
      return NULL;
    if (tag == DW_TAG_subprogram)
      add_body(unit, image, &die);
    end = is_namespace(tag) ? index_outer(unit, image, &die, unit->scopes.count - 1, depth + 1)
                            : NULL;
  } while (step(&die, end));
  return die.addr;
}

static uint8_t *index_inner(st_unit *unit, const st_elf *image, Dwarf_Die *outer, int depth) {
  Dwarf_Die die;
  if (depth == MOST_DEPTH || dwarf_child(outer, &die) != 0)
    return NULL;
  uint8_t *end;
  do {
    int tag = dwarf_tag(&die);
    if (tag == DW_TAG_subprogram)
      add_body(unit, image, &die);
    bool may_hold_code = is_type_or_function(tag) || tag == DW_TAG_lexical_block;
    end = may_hold_code ? index_inner(unit, image, &die, depth + 1) : NULL;
  } while (step(&die, end));
  return die.addr;
}

st_body *st_unit_body_at(st_unit *unit, const st_elf *image, uint64_t address) {
  const st_range *range = st_ranges_find(&unit->body_ranges, address);
  if (range || unit->has_inner_bodies)
    return range ? &unit->bodies.items[range->value] : NULL;
  unit->has_inner_bodies = true;
  for (size_t i = 0; i < unit->scopes.count; i++)
    if (!is_namespace(dwarf_tag(&unit->scopes.items[i].die)))
      index_inner(unit, image, &unit->scopes.items[i].die, 0);
  st_ranges_sort(&unit->body_ranges);
  return st_unit_body_at(unit, image, address);
}

st_unit *st_unit_create(st_dwarf_file *file, const st_elf *image, Dwarf_Die *root) {
  st_unit *unit = calloc(1, sizeof *unit);
  if (!unit)
    return NULL;
  unit->skeleton = *root;
  unit->root = st_dwarf_file_full_unit(file, root);
  index_outer(unit, image, &unit->root, ST_ABSENT, 0);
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

static bool is_before(const Dwarf_Die *a, const Dwarf_Die *b) {
  return (uintptr_t)a->addr < (uintptr_t)b->addr;
}

// Goes down from `parent`, each time into the last child that is not past `die`.
static bool descend(const Dwarf_Die *die, Dwarf_Die *parent) {
  Dwarf_Die outer = *parent, child, next;
  while (dwarf_child(&outer, &child) == 0 && !is_before(die, &child)) {
    while (dwarf_siblingof(&child, &next) == 0 && !is_before(die, &next))
      child = next;
    if (child.addr == die->addr)
      return true;
    outer = child;
    if (is_type_or_function(dwarf_tag(&outer)))
      *parent = outer;
  }
  return false;
}

bool st_unit_parent(st_unit *unit, const Dwarf_Die *die, Dwarf_Die *parent) {
  const st_scope *scope = unit->scopes.items;
  if (!unit->scopes.count)
    return false;
  for (size_t count = unit->scopes.count; count > 1; count -= count / 2)
    if (!is_before(die, &scope[count / 2].die))
      scope += count / 2;
  *parent = scope->die;
  if (scope->die.addr != die->addr)
    return descend(die, parent);
  if (scope->parent != ST_ABSENT)
    *parent = unit->scopes.items[scope->parent].die;
  return scope->parent != ST_ABSENT;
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
