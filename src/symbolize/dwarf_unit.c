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

typedef struct walk {
  st_unit *unit;
  st_body *body;
  const st_elf *image;
  // Takes note of an entry inside the scope `*parent`. Returns whether to go into it, and then
  // leaves its children's scope there.
  bool (*visit)(const struct walk *walk, Dwarf_Die *die, uint32_t *parent);
} walk;

// Returns the null entry that ends the children, which spares libdw a second pass over them to find
// the next sibling; or NULL.
static uint8_t *walk_children(const walk *how, Dwarf_Die *outer, uint32_t parent, int depth) {
  Dwarf_Die die;
  if (depth == MOST_DEPTH || dwarf_child(outer, &die) != 0)
    return NULL;
  for (bool more = true; more;) {
    uint32_t scope = parent;
    uint8_t *end =
        how->visit(how, &die, &scope) ? walk_children(how, &die, scope, depth + 1) : NULL;
    Dwarf_Die next = {.addr = end ? end + 1 : NULL, .cu = die.cu};
    more = end ? end[1] != 0 : dwarf_siblingof(&die, &next) == 0;
    die = next;
  }
  return die.addr;
}

static bool enter_scope(st_scopes *scopes, const Dwarf_Die *die, uint32_t *parent) {
  if (!ST_PUSH(scopes, (st_scope){*die, *parent}))
    return false;
  *parent = scopes->count - 1;
  return true;
}

static bool is_namespace(int tag) { return tag == DW_TAG_namespace || tag == DW_TAG_module; }

static bool is_type_or_function(int tag) {
  return tag == DW_TAG_subprogram || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
         tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type;
}

// Stays out of types, whose members make up most of a C++ unit and seldom have code there.
static bool visit_outer(const walk *how, Dwarf_Die *die, uint32_t *parent) {
  int tag = dwarf_tag(die);
  if (tag == DW_TAG_subprogram)
    add_body(how->unit, how->image, die);
  return (is_namespace(tag) || is_type_or_function(tag)) &&
         enter_scope(&how->unit->scopes, die, parent) && is_namespace(tag);
}

static bool visit_inner(const walk *how, Dwarf_Die *die, uint32_t *parent) {
  (void)parent;
  int tag = dwarf_tag(die);
  if (tag == DW_TAG_subprogram)
    add_body(how->unit, how->image, die);
  return is_type_or_function(tag) || tag == DW_TAG_lexical_block;
}

st_body *st_unit_body_at(st_unit *unit, const st_elf *image, uint64_t address) {
  const st_range *range = st_ranges_find(&unit->body_ranges, address);
  if (range || unit->has_inner_bodies)
    return range ? &unit->bodies.items[range->value] : NULL;
  unit->has_inner_bodies = true;
  for (size_t i = 0; i < unit->scopes.count; i++)
    if (!is_namespace(dwarf_tag(&unit->scopes.items[i].die)))
      walk_children(&(walk){unit, NULL, image, visit_inner}, &unit->scopes.items[i].die, ST_ABSENT,
                    0);
  st_ranges_sort(&unit->body_ranges);
  return st_unit_body_at(unit, image, address);
}

st_unit *st_unit_create(st_dwarf_file *file, const st_elf *image, Dwarf_Die *root) {
  st_unit *unit = calloc(1, sizeof *unit);
  if (!unit)
    return NULL;
  unit->skeleton = *root;
  unit->root = st_dwarf_file_full_unit(file, root);
  walk_children(&(walk){unit, NULL, image, visit_outer}, &unit->root, ST_ABSENT, 0);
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

static bool visit_call(const walk *how, Dwarf_Die *die, uint32_t *parent) {
  int tag = dwarf_tag(die);
  if (tag != DW_TAG_inlined_subroutine || !enter_scope(&how->body->calls, die, parent))
    return tag == DW_TAG_lexical_block;
  st_dwarf_add_ranges(&how->body->call_ranges, how->image, die, *parent);
  return true;
}

uint32_t st_body_call_at(st_body *body, const st_elf *image, uint64_t address) {
  if (!body->expanded)
    walk_children(&(walk){NULL, body, image, visit_call}, &body->die, ST_ABSENT, 0);
  body->expanded = true;
  for (size_t i = body->call_ranges.count; i-- > 0;) {
    const st_range *range = &body->call_ranges.items[i];
    if (address - range->start < range->end - range->start)
      return range->value;
  }
  return ST_ABSENT;
}
