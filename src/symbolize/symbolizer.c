// Finds the file behind each loaded image, and keeps one binary for each.
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/pool.h"
#include "core/macros.h"
#include "symbolize/binary.h"
#include "symbolize/process.h"

enum {
  MOST_ROOTS = 16,
  LARGEST_PAGE = 64 << 10,
  SETTLED_SECONDS = 2 // far longer than it takes to hear that an image was loaded
};

// Another mount namespace's "/", held so that its files can be read after its processes end.
typedef struct foreign_root {
  int descriptor;
  struct stat status;
  char path[32];
} foreign_root;

struct st_symbolizer {
  st_files files;
  ST_VECTOR(st_binary *) binaries;
  st_map binary_by_identity;
  ST_VECTOR(st_file *) pinned;
  st_map pin_by_path;
  st_pool names;
  foreign_root roots[MOST_ROOTS];
  size_t root_count;
  struct timespec created;
};

typedef struct search {
  st_symbolizer *symbolizer;
  int pid;
  const st_mapping *mapping;
  const char *path;
  bool alive; // whether `region` is known
  st_region region;
  st_binary found;
} search;

st_symbolizer *st_symbolizer_create(void) {
  st_symbolizer *symbolizer = calloc(1, sizeof *symbolizer);
  if (!symbolizer)
    return NULL;
  st_files_init(&symbolizer->files);
  clock_gettime(CLOCK_REALTIME, &symbolizer->created);
  return symbolizer;
}

void st_symbolizer_destroy(st_symbolizer *symbolizer) {
  if (!symbolizer)
    return;
  for (size_t i = 0; i < symbolizer->binaries.count; i++)
    st_binary_destroy(symbolizer->binaries.items[i]);
  for (size_t i = 0; i < symbolizer->root_count; i++)
    close(symbolizer->roots[i].descriptor);
  ST_FREE(&symbolizer->binaries);
  ST_FREE(&symbolizer->pinned);
  st_map_deinit(&symbolizer->binary_by_identity);
  st_map_deinit(&symbolizer->pin_by_path);
  st_pool_deinit(&symbolizer->names);
  st_files_deinit(&symbolizer->files);
  free(symbolizer);
}

static bool same_inode(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const char *hold_root(st_symbolizer *symbolizer, int pid) {
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/root", pid);
  struct stat theirs, ours;
  if (stat(path, &theirs) != 0 || stat("/", &ours) != 0 || same_inode(&theirs, &ours))
    return "";
  foreign_root *root = symbolizer->roots;
  for (; root < symbolizer->roots + symbolizer->root_count; root++)
    if (same_inode(&root->status, &theirs))
      return root->path;
  if (symbolizer->root_count == MOST_ROOTS ||
      (root->descriptor = open(path, O_PATH | O_CLOEXEC)) < 0)
    return "";
  symbolizer->root_count++;
  root->status = theirs;
  snprintf(root->path, sizeof root->path, "/proc/self/fd/%d", root->descriptor);
  return root->path;
}

static st_file *open_as_process(st_files *files, int pid, const char *path) {
  if (!*path)
    return st_files_open(files, "/proc/%d/exe", pid);
  return st_files_open(files, "/proc/%d/%s/%s", pid, *path == '/' ? "root" : "cwd", path);
}

static uint64_t pin_key(int pid, const char *path) {
  return XXH3_64bits_withSeed(path, strlen(path), pid);
}

void st_symbolizer_pin(st_symbolizer *symbolizer, int pid, const char *path) {
  st_file *file = open_as_process(&symbolizer->files, pid, path);
  if (file && ST_PUSH(&symbolizer->pinned, file))
    st_map_set(&symbolizer->pin_by_path, pin_key(pid, path), symbolizer->pinned.count - 1);
}

static bool has_layout(const st_elf *image, const st_mapping *mapping) {
  uint64_t start = UINT64_MAX, end = 0;
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    if (segment->p_type == PT_LOAD) {
      start = ST_MIN(start, segment->p_vaddr + mapping->bias);
      end = ST_MAX(end, segment->p_vaddr + segment->p_memsz + mapping->bias);
    }
  }
  return start - mapping->start < LARGEST_PAGE && mapping->end - end < LARGEST_PAGE;
}

// Whether a file has been in place since before the image can have been loaded.
static bool is_settled(const st_symbolizer *symbolizer, const st_file *file) {
  struct timespec changed = file->status.st_ctim, created = symbolizer->created;
  return changed.tv_sec < ST_MAX(created.tv_sec, time(NULL) - SETTLED_SECONDS) ||
         (changed.tv_sec == created.tv_sec && changed.tv_nsec < created.tv_nsec);
}

// Devices are not compared: for overlayfs and btrfs, /proc and stat give different ones.
static bool is_the_image(const search *state, const st_elf *image, bool vouched) {
  const st_mapping *mapping = state->mapping;
  if (mapping->build_id_size)
    return st_elf_has_id(image, mapping->build_id, mapping->build_id_size);
  if (!has_layout(image, mapping))
    return false;
  if (state->alive && !state->found.from_memory)
    return image->file->status.st_ino == state->region.inode;
  return vouched || is_settled(state->symbolizer, image->file);
}

// A file is `vouched` for if it was opened through the process while that had the image.
static bool try_file(search *state, st_file *file, uint64_t base, bool vouched) {
  st_elf *image = &state->found.image;
  if (st_elf_init(image, file, base) && !is_the_image(state, image, vouched))
    st_elf_deinit(image);
  return image->file;
}

static bool try_pin(search *state) {
  st_symbolizer *symbolizer = state->symbolizer;
  uint32_t index = st_map_get(&symbolizer->pin_by_path, pin_key(state->pid, state->path));
  return index != ST_ABSENT && try_file(state, symbolizer->pinned.items[index], 0, true);
}

static bool try_region(search *state) {
  const st_region *region = &state->region;
  st_files *files = &state->symbolizer->files;
  int thread = region->thread;
  uint64_t base = region->offset + (state->mapping->start - region->start);
  return try_file(state, open_as_process(files, thread, region->path), base, false) ||
         try_file(state, st_files_open(files, "%s", region->path), base, false) ||
         try_file(state, open_as_process(files, thread, ""), base, false) ||
         try_file(state,
                  st_files_open(files, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, thread,
                                region->start, region->end),
                  base, false);
}

static bool try_plain_path(search *state) {
  st_symbolizer *symbolizer = state->symbolizer;
  for (size_t i = 0; i <= symbolizer->root_count; i++) {
    const char *root = i ? symbolizer->roots[i - 1].path : "";
    if (try_file(state, st_files_open(&symbolizer->files, "%s%s", root, state->path), 0, false)) {
      state->found.root = root;
      return true;
    }
  }
  return false;
}

static void find_image(search *state) {
  st_files *files = &state->symbolizer->files;
  const st_mapping *mapping = state->mapping;
  state->found.root = hold_root(state->symbolizer, state->pid);
  if (strcmp(state->path, ST_VDSO_NAME) == 0) {
    st_elf_init(&state->found.image, st_process_copy_vdso(files), 0);
    return;
  }
  // Reading the process's mappings is slow, so it waits unless nothing else tells the file.
  if (!mapping->build_id_size)
    state->alive = st_process_region(state->pid, mapping->start, &state->region);
  if (try_pin(state) || try_file(state, open_as_process(files, state->pid, state->path), 0, false))
    return;
  if (mapping->build_id_size)
    state->alive = st_process_region(state->pid, mapping->start, &state->region);
  if ((state->alive && try_region(state)) || try_plain_path(state) || !state->alive)
    return;
  state->found.from_memory = true;
  try_file(state, st_process_copy_image(files, state->region.thread, mapping), 0, true);
}

static st_binary *known_binary(const st_symbolizer *symbolizer, uint64_t identity) {
  uint32_t index = st_map_get(&symbolizer->binary_by_identity, identity);
  st_binary *binary = index == ST_ABSENT ? NULL : symbolizer->binaries.items[index];
  return binary && (!binary->image.file || st_file_intact(binary->image.file)) ? binary : NULL;
}

// Takes over `found`'s image.
static st_binary *intern_binary(st_symbolizer *symbolizer, uint64_t identity, st_binary *found) {
  st_binary *binary = known_binary(symbolizer, identity);
  if (binary || !found->name || !ST_RESERVE(&symbolizer->binaries, 1) ||
      !(binary = malloc(sizeof *binary))) {
    st_elf_deinit(&found->image);
    return binary;
  }
  *binary = *found;
  binary->files = &symbolizer->files;
  st_map_set(&symbolizer->binary_by_identity, identity, symbolizer->binaries.count);
  symbolizer->binaries.items[symbolizer->binaries.count++] = binary;
  return binary;
}

static const char *module_name(const search *state, bool is_vdso) {
  const st_file *file = state->found.image.file;
  const char *path = file && !state->found.from_memory && !is_vdso ? file->path : state->path;
  if (!*path && state->alive)
    path = state->region.path;
  return st_pool_string(&state->symbolizer->names, *basename(path) ? basename(path) : "[unknown]");
}

st_binary *st_symbolizer_open(st_symbolizer *symbolizer, int pid, const st_mapping *mapping,
                              const char *path) {
  if (mapping->build_id_size > ST_MAX_BUILD_ID)
    return intern_binary(symbolizer, 1, &(st_binary){.name = "[unknown]"});
  bool is_vdso = strcmp(path, ST_VDSO_NAME) == 0;
  bool identified = is_vdso || mapping->build_id_size;
  uint64_t identity = XXH3_64bits(mapping->build_id, is_vdso ? 0 : mapping->build_id_size);
  st_binary *known = identified ? known_binary(symbolizer, identity) : NULL;
  if (known)
    return known;

  search state = {symbolizer, pid, mapping, path};
  find_image(&state);
  st_binary *found = &state.found;
  found->name = module_name(&state, is_vdso);
  // What was not found must not stand in for what a later process may lead to.
  if (!found->image.file)
    identity = XXH3_64bits_withSeed(path, strlen(path), identity);
  else if (!identified)
    identity =
        XXH3_64bits_withSeed(&found->image.base, sizeof(uint64_t), (uintptr_t)found->image.file);
  return intern_binary(symbolizer, identity, found);
}

st_binary *st_symbolizer_kernel(st_symbolizer *symbolizer) {
  return intern_binary(symbolizer, 0, &(st_binary){.name = "[kernel]", .is_kernel = true});
}
