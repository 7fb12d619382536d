// Names a function from the entry that all its copies share, so that they come out equal.
#include <dwarf.h>
#include <stdio.h>
#include <string.h>

#include "symbolize/demangle.h"
#include "symbolize/dwarf_reader.h"

enum { MOST_HOPS = 16, MOST_SCOPES = 32, MOST_NAME_BYTES = 4096 };

// What an entry and those that it completes say between them.
typedef struct declaration {
  const char *name, *linkage_name;
  Dwarf_Die first; // where it was declared, inside its scopes
  Dwarf_Die with_file;
  uint32_t line, column;
  bool external;
} declaration;

static Dwarf_Die origin_of(st_dwarf_file *file, Dwarf_Die die) {
  for (int hops = 0; hops < MOST_HOPS; hops++) {
    Dwarf_Die origin;
    if (!st_dwarf_file_follow(file, &die, DW_AT_abstract_origin, &origin))
      break;
    die = origin;
  }
  return die;
}

static declaration read_declaration(st_dwarf_file *file, Dwarf_Die die) {
  declaration found = {0};
  for (int hops = 0; hops < MOST_HOPS; hops++) {
    found.first = die;
    if (!found.name)
      found.name = st_dwarf_file_string(file, &die, DW_AT_name);
    if (!found.linkage_name)
      found.linkage_name = st_dwarf_file_string(file, &die, DW_AT_linkage_name);
    if (!found.linkage_name)
      found.linkage_name = st_dwarf_file_string(file, &die, DW_AT_MIPS_linkage_name);
    if (!found.with_file.addr && dwarf_hasattr(&die, DW_AT_decl_file))
      found.with_file = die;
    if (!found.line)
      found.line = st_dwarf_number(&die, DW_AT_decl_line);
    if (!found.column)
      found.column = st_dwarf_number(&die, DW_AT_decl_column);
    found.external |= dwarf_hasattr(&die, DW_AT_external);
    if (!st_dwarf_file_follow(file, &die, DW_AT_specification, &die) &&
        !st_dwarf_file_follow(file, &die, DW_AT_abstract_origin, &die))
      break;
  }
  return found;
}

static const char *unnamed_scope(Dwarf_Die *die, const char *member) {
  if (dwarf_tag(die) == DW_TAG_namespace)
    return "(anonymous namespace)";
  return member && strncmp(member, "operator()", 10) == 0 ? "{lambda}" : "{unnamed type}";
}

static const char *qualified_name(st_dwarf_reader *reader, declaration *found, const char *member,
                                  int depth) {
  // A compiler can be newer than the demangler, and then the scopes still give a name.
  if (found->linkage_name && st_is_mangled(found->linkage_name)) {
    const char *demangled = st_demangle(reader->strings, found->linkage_name);
    if (!demangled || !st_is_mangled(demangled) || !found->name)
      return demangled;
  }
  const char *own = found->name;
  if (!own && member)
    own = unnamed_scope(&found->first, member);
  if (!own || !*own)
    return NULL;
  st_unit *unit = depth < MOST_SCOPES ? st_dwarf_reader_unit(reader, &found->first) : NULL;
  if (unit && dwarf_srclang(&unit->root) == DW_LANG_Go)
    return st_pool_string(reader->strings, own);
  Dwarf_Die scope;
  const char *outer = NULL;
  if (unit && st_unit_parent(unit, &found->first, &scope)) {
    declaration parent = read_declaration(reader->file, scope);
    outer = qualified_name(reader, &parent, own, depth + 1);
  }
  if (!(own = st_simplify_name(reader->strings, own)) || !outer)
    return own;
  char name[MOST_NAME_BYTES];
  snprintf(name, sizeof name, "%s::%s", outer, own);
  return st_pool_string(reader->strings, name);
}

static void list_copies(st_dwarf_file *file, st_unit *unit) {
  for (size_t i = 0; i < unit->bodies.count; i++) {
    st_body *body = &unit->bodies.items[i];
    uintptr_t origin = (uintptr_t)origin_of(file, body->die).addr;
    body->next_copy = st_map_get(&unit->first_copy, origin);
    st_map_set(&unit->first_copy, origin, i);
  }
}

// A symbol can name a function better than DWARF does: by the public alias of an inner name, or
// with the scopes that the barest debug data leaves out.
static const char *better_symbol(st_dwarf_reader *reader, st_unit *unit, const void *origin,
                                 const declaration *found, const char *name) {
  if (strstr(name, "::") || (found->linkage_name && st_is_mangled(found->linkage_name)))
    return NULL;
  if (!unit->first_copy.count)
    list_copies(reader->file, unit);
  for (uint32_t i = st_map_get(&unit->first_copy, (uintptr_t)origin); i != ST_ABSENT;
       i = unit->bodies.items[i].next_copy) {
    const st_body *body = &unit->bodies.items[i];
    st_symbol symbol;
    if (!st_symbols_find(reader->symbols, body->entry, false, &symbol) ||
        symbol.start != body->entry)
      continue;
    if (st_is_mangled(symbol.name) ? !found->line
                                   : symbol.exported && (*name == '_' || !found->external))
      return st_demangle(reader->strings, symbol.name);
  }
  return NULL;
}

stacktick_function st_dwarf_reader_function(st_dwarf_reader *reader, st_unit *unit,
                                            Dwarf_Die *die) {
  Dwarf_Die origin = origin_of(reader->file, *die);
  uint32_t index = st_map_get(&reader->function_by_entry, (uintptr_t)origin.addr);
  if (index != ST_ABSENT)
    return reader->functions.items[index];

  declaration found = read_declaration(reader->file, origin);
  stacktick_function function = {
      .name = qualified_name(reader, &found, NULL, 0), .line = found.line, .column = found.column};
  const char *better =
      function.name ? better_symbol(reader, unit, origin.addr, &found, function.name) : NULL;
  if (better)
    function.name = better;
  if (found.with_file.addr)
    function.file = st_dwarf_reader_path(reader, unit, &found.with_file,
                                         st_dwarf_number(&found.with_file, DW_AT_decl_file));
  if (ST_PUSH(&reader->functions, function))
    st_map_set(&reader->function_by_entry, (uintptr_t)origin.addr, reader->functions.count - 1);
  return function;
}
