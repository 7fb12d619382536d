// Keeps one binary for each image, however many processes load it.
#include <stdio.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "symbolize/locator.h"

// The identities that are not hashes.
enum { KERNEL, VDSO };

struct st_symbolizer {
  st_locator locator;
  ST_VECTOR(st_binary *) binaries;
  st_map binary_by_identity;
};

st_symbolizer *st_symbolizer_create(void) {
  st_symbolizer *symbolizer = calloc(1, sizeof *symbolizer);
  if (symbolizer)
    st_locator_init(&symbolizer->locator);
  return symbolizer;
}

static void destroy_binary(st_binary *binary) {
  st_files_deinit(&binary->borrowed);
  st_binary_destroy(binary);
}

void st_symbolizer_destroy(st_symbolizer *symbolizer) {
  if (!symbolizer)
    return;
  for (size_t i = 0; i < symbolizer->binaries.count; i++)
    destroy_binary(symbolizer->binaries.items[i]);
  ST_FREE(&symbolizer->binaries);
  st_map_deinit(&symbolizer->binary_by_identity);
  st_locator_deinit(&symbolizer->locator);
  free(symbolizer);
}

void st_symbolizer_pin(st_symbolizer *symbolizer, int pid, const char *path) {
  st_locator_pin(&symbolizer->locator, pid, path);
}

static st_binary *known_binary(const st_symbolizer *symbolizer, uint64_t identity) {
  uint32_t index = st_map_get(&symbolizer->binary_by_identity, identity);
  st_binary *binary = index == ST_ABSENT ? NULL : symbolizer->binaries.items[index];
  if (!binary || (binary->image.file && !st_file_intact(binary->image.file)))
    return NULL;
  st_binary_keep(binary);
  return binary;
}

// Takes over `found`'s image. `pid` is the process that has it, if any.
static st_binary *intern_binary(st_symbolizer *symbolizer, uint64_t identity, st_binary *found,
                                int pid) {
  st_binary *binary = known_binary(symbolizer, identity);
  size_t name_size = strlen(found->name) + 1;
  if (binary || !ST_RESERVE(&symbolizer->binaries, 1) ||
      !(binary = malloc(sizeof *binary + name_size))) {
    st_elf_deinit(&found->image);
    return binary;
  }
  *binary = *found;
  binary->name = memcpy(binary + 1, found->name, name_size);
  binary->identity = identity;
  binary->borrowed.owner = &symbolizer->locator.files;
  binary->files = &binary->borrowed;
  st_map_set(&symbolizer->binary_by_identity, identity, symbolizer->binaries.count);
  symbolizer->binaries.items[symbolizer->binaries.count++] = binary;
  // Debug files are looked for at the first sample, but a container's may be gone by then.
  if (binary->image.file && st_locator_is_foreign(pid)) {
    char root[32];
    snprintf(root, sizeof root, "/proc/%d/root", pid);
    st_debug_files_find(&binary->debug, binary->files, root, &binary->image);
  }
  return binary;
}

st_binary *st_symbolizer_open(st_symbolizer *symbolizer, int pid, const st_mapping *mapping,
                              const char *path) {
  bool is_vdso = strcmp(path, ST_VDSO_NAME) == 0;
  bool identified = is_vdso || mapping->build_id_size;
  uint64_t identity = is_vdso ? VDSO : XXH3_64bits(mapping->build_id, mapping->build_id_size);
  st_binary *known = identified ? known_binary(symbolizer, identity) : NULL;
  if (known)
    return known;

  st_binary found = {0};
  st_locator_find(&symbolizer->locator, pid, mapping, path, &found);
  const st_file *file = found.image.file;
  const char *name = basename(file && !found.from_memory && !is_vdso ? file->path : path);
  found.name = *name ? name : "[unknown]";
  // What was not found must not stand in for what a later process may lead to.
  if (!file)
    identity = XXH3_64bits_withSeed(path, strlen(path), identity);
  else if (!identified)
    identity = XXH3_64bits_withSeed(&found.image.base, sizeof found.image.base, (uintptr_t)file);
  return intern_binary(symbolizer, identity, &found, pid);
}

st_binary *st_symbolizer_kernel(st_symbolizer *symbolizer) {
  return intern_binary(symbolizer, KERNEL, &(st_binary){.name = "[kernel]", .is_kernel = true}, 0);
}

void st_binary_keep(st_binary *binary) { binary->idle_sweeps = 0; }

void st_symbolizer_sweep(st_symbolizer *symbolizer, const st_map *living) {
  enum { MOST_IDLE_SWEEPS = 2 };
  size_t kept = 0;
  st_map_deinit(&symbolizer->binary_by_identity);
  for (size_t i = 0; i < symbolizer->binaries.count; i++) {
    st_binary *binary = symbolizer->binaries.items[i];
    if (++binary->idle_sweeps > MOST_IDLE_SWEEPS) {
      destroy_binary(binary);
      continue;
    }
    if (binary->image.file)
      binary->image.file->wanted = true;
    for (size_t at = 0; at < binary->borrowed.all.count; at++)
      binary->borrowed.all.items[at]->wanted = true;
    st_map_set(&symbolizer->binary_by_identity, binary->identity, kept);
    symbolizer->binaries.items[kept++] = binary;
  }
  symbolizer->binaries.count = kept;
  st_locator_sweep(&symbolizer->locator, living);
  st_files_sweep(&symbolizer->locator.files);
}
