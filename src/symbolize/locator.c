#include "symbolize/locator.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/macros.h"
#include "symbolize/process.h"

enum {
  SMALLEST_PAGE = 4 << 10,
  LARGEST_PAGE = 64 << 10,
  MOST_PINS_KEPT = 1024,
  SETTLED_SECONDS = 2 // far longer than it takes to hear that an image was loaded
};

typedef struct search {
  st_locator *locator;
  int pid;
  const st_mapping *mapping;
  const char *path;
  st_binary *found;
  bool alive; // whether `region` is known
  st_region region;
} search;

void st_locator_init(st_locator *locator) {
  *locator = (st_locator){0};
  st_files_init(&locator->files);
  clock_gettime(CLOCK_REALTIME, &locator->created);
}

static void clear_pins(st_locator *locator) {
  locator->pins.count = 0;
  st_map_deinit(&locator->pin_by_file);
  st_map_deinit(&locator->pin_by_path);
  st_map_deinit(&locator->pin_by_build_id);
}

void st_locator_deinit(st_locator *locator) {
  for (size_t i = 0; i < locator->root_count; i++)
    close(locator->roots[i].descriptor);
  clear_pins(locator);
  ST_FREE(&locator->pins);
  st_files_deinit(&locator->files);
}

static bool same_inode(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool differs_from_ours(int pid, const char *entry, struct stat *theirs) {
  char path[48], own_path[48];
  snprintf(path, sizeof path, "/proc/%d/%s", pid, entry);
  snprintf(own_path, sizeof own_path, "/proc/thread-self/%s", entry);
  struct stat ours;
  return stat(path, theirs) == 0 && stat(own_path, &ours) == 0 && !same_inode(theirs, &ours);
}

bool st_locator_is_foreign(int pid) {
  struct stat unused;
  return differs_from_ours(pid, "ns/mnt", &unused) || differs_from_ours(pid, "root", &unused);
}

static void hold_root(st_locator *locator, int pid) {
  st_foreign_root root;
  if (locator->root_count == ST_MOST_ROOTS || !differs_from_ours(pid, "root", &root.status))
    return;
  for (size_t i = 0; i < locator->root_count; i++)
    if (same_inode(&locator->roots[i].status, &root.status))
      return;
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/root", pid);
  if ((root.descriptor = open(path, O_PATH | O_CLOEXEC)) >= 0)
    locator->roots[locator->root_count++] = root;
}

static st_file *open_as_process(st_files *files, int pid, const char *path) {
  if (!*path)
    return st_files_open(files, "/proc/%d/exe", pid);
  return st_files_open(files, "/proc/%d/%s/%s", pid, *path == '/' ? "root" : "cwd", path);
}

static uint64_t pin_key(int pid, const char *path) {
  return XXH3_64bits_withSeed(path, strlen(path), pid);
}

static uint64_t build_id_key(const st_locator *locator, st_file *file) {
  uint32_t index = st_map_get(&locator->pin_by_file, (uintptr_t)file);
  if (index != ST_ABSENT)
    return locator->pins.items[index].build_id_key;
  st_elf image;
  bool has_id = st_elf_init(&image, file, 0) && image.build_id_size;
  uint64_t key = has_id ? XXH3_64bits(image.build_id, image.build_id_size) : 0;
  st_elf_deinit(&image);
  return key;
}

// The build id lets a forked child, or a process that spells the path otherwise, find it too.
static void add_pin(st_locator *locator, st_pin pin) {
  uint32_t index = locator->pins.count;
  if (!ST_PUSH(&locator->pins, pin))
    return;
  st_map_set(&locator->pin_by_file, (uintptr_t)pin.file, index);
  st_map_set(&locator->pin_by_path, pin.path_key, index);
  if (pin.build_id_key)
    st_map_set(&locator->pin_by_build_id, pin.build_id_key, index);
}

void st_locator_pin(st_locator *locator, int pid, const char *path) {
  st_file *file = open_as_process(&locator->files, pid, path);
  uint64_t key = pin_key(pid, path);
  uint32_t same = st_map_get(&locator->pin_by_path, key);
  if (file && (same == ST_ABSENT || locator->pins.items[same].file != file))
    add_pin(locator, (st_pin){file, key, build_id_key(locator, file), pid});
}

void st_locator_sweep(st_locator *locator, const st_map *living) {
  st_pin *pins = locator->pins.items;
  size_t end = locator->pins.count, first = end;
  for (size_t kept = 0; first && kept < MOST_PINS_KEPT;)
    kept += st_map_get(living, (uint32_t)pins[--first].pid) != ST_ABSENT;
  clear_pins(locator);
  for (size_t i = first; i < end; i++) {
    if (st_map_get(living, (uint32_t)pins[i].pid) != ST_ABSENT) {
      pins[i].file->wanted = true;
      add_pin(locator, pins[i]);
    }
  }
}

static bool has_layout(const st_elf *image, const st_mapping *mapping) {
  uint64_t start = UINT64_MAX, end = 0;
  for (size_t i = 0; i < image->segment_count; i++) {
    const Elf64_Phdr *segment = &image->segments[i];
    if (segment->p_type == PT_LOAD) {
      start = ST_MIN(start, segment->p_vaddr + mapping->bias);
      if (segment->p_flags & PF_X)
        end = ST_MAX(end, segment->p_vaddr + segment->p_memsz + mapping->bias);
    }
  }
  uint64_t rounding = mapping->end % SMALLEST_PAGE ? 1 : LARGEST_PAGE;
  return start - mapping->start < LARGEST_PAGE && mapping->end - end < rounding;
}

// Whether a file has been in place since before the image can have been loaded.
static bool is_settled(const st_locator *locator, const st_file *file) {
  struct timespec changed = file->status.st_ctim, created = locator->created;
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
  if (state->alive && !state->found->from_memory)
    return image->file->status.st_ino == state->region.inode;
  return vouched || is_settled(state->locator, image->file);
}

// A file is `vouched` for if it was opened through the process while that had the image.
static bool try_file(search *state, st_file *file, uint64_t base, bool vouched) {
  st_elf *image = &state->found->image;
  if (st_elf_init(image, file, base) && !is_the_image(state, image, vouched))
    st_elf_deinit(image);
  return image->file;
}

static bool try_pin(search *state, const st_map *pins, uint64_t key) {
  uint32_t index = st_map_get(pins, key);
  return index != ST_ABSENT && try_file(state, state->locator->pins.items[index].file, 0, true);
}

static bool try_pins(search *state) {
  const st_locator *locator = state->locator;
  const st_mapping *mapping = state->mapping;
  return try_pin(state, &locator->pin_by_path, pin_key(state->pid, state->path)) ||
         try_pin(state, &locator->pin_by_build_id,
                 XXH3_64bits(mapping->build_id, mapping->build_id_size)) ||
         try_pin(state, &locator->pin_by_path, pin_key(state->pid, ""));
}

static bool try_region(search *state) {
  const st_region *region = &state->region;
  st_files *files = &state->locator->files;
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
  st_locator *locator = state->locator;
  st_files *files = &locator->files;
  bool found = try_file(state, st_files_open(files, "%s", state->path), 0, false);
  for (size_t i = 0; !found && i < locator->root_count; i++)
    found = try_file(
        state,
        st_files_open(files, "/proc/self/fd/%d/%s", locator->roots[i].descriptor, state->path), 0,
        false);
  return found;
}

void st_locator_find(st_locator *locator, int pid, const st_mapping *mapping, const char *path,
                     st_binary *found) {
  st_files *files = &locator->files;
  if (strcmp(path, ST_VDSO_NAME) == 0) {
    st_elf_init(&found->image, st_process_copy_vdso(files), 0);
    return;
  }
  hold_root(locator, pid);
  search state = {locator, pid, mapping, path, found};
  // Reading the process's mappings is slow, so it waits unless nothing else tells the file.
  if (!mapping->build_id_size)
    state.alive = st_process_region(pid, mapping->start, &state.region);
  if (try_pins(&state) || try_file(&state, open_as_process(files, pid, path), 0, false))
    return;
  if (mapping->build_id_size)
    state.alive = st_process_region(pid, mapping->start, &state.region);
  if ((state.alive && try_region(&state)) || try_plain_path(&state) || !state.alive)
    return;
  found->from_memory = true;
  try_file(&state, st_process_copy_image(files, state.region.thread, mapping), 0, true);
}
