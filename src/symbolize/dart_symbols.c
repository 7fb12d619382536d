#include "symbolize/dart_symbols.h"

#include <stdlib.h>
#include <string.h>

// The file is a count, that many entries by rising address, and their names.
typedef struct entry {
  uint32_t start, size, name;
} entry;

enum { LARGEST_FILE = 64 << 20 };

bool st_is_dart_vm(const st_elf *image, st_symbols *dynamic) {
  static const char EXPORT[] = "Dart_VersionString";
  st_section *names = &dynamic->names;
  const uint8_t *text =
      st_elf_segment(image, PT_INTERP) ? st_section_fetch(names, 0, names->size) : NULL;
  return text && memmem(text, names->size, EXPORT, sizeof EXPORT);
}

void st_dart_symbols_init(st_dart_symbols *symbols, st_files *files, const st_file *program) {
  *symbols = (st_dart_symbols){0};
  const char *name = strrchr(program->path, '/');
  if (!name || (strncmp(name, "/dart", 5) != 0 && strcmp(name, "/gen_snapshot") != 0))
    return;
  st_file *file = st_files_open(files, "%s.sym", program->path);
  size_t size = file ? file->status.st_size : 0;
  char *contents = size > sizeof(uint32_t) && size < LARGEST_FILE ? calloc(size + 1, 1) : NULL;
  if (contents && st_file_read(file, 0, contents, size) &&
      *(uint32_t *)contents < size / sizeof(entry))
    *symbols = (st_dart_symbols){contents, size};
  else
    free(contents);
}

void st_dart_symbols_deinit(st_dart_symbols *symbols) { free(symbols->contents); }

static int compare(const void *key, const void *element) {
  uint64_t wanted = *(const uint64_t *)key, start = ((const entry *)element)->start;
  return (wanted > start) - (wanted < start);
}

const char *st_dart_symbols_find(const st_dart_symbols *symbols, st_extents *extents,
                                 const st_elf *image, uint64_t start) {
  if (!symbols->contents)
    return NULL;
  size_t count = *(uint32_t *)symbols->contents, names = sizeof(uint32_t) + count * sizeof(entry);
  const entry *found =
      bsearch(&start, symbols->contents + sizeof(uint32_t), count, sizeof(entry), compare);
  if (!found || names + found->name >= symbols->size)
    return NULL;
  uint64_t at_last, after_last;
  bool fits =
      st_extents_find(extents, image, start + found->size - 1, &at_last) && at_last == start &&
      (!st_extents_find(extents, image, start + found->size, &after_last) || after_last != start);
  return fits ? symbols->contents + names + found->name : NULL;
}
