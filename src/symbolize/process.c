#include "symbolize/process.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "core/macros.h"

enum { MOST_SEGMENTS = 64, MOST_COPIED_BYTES = 256 << 20 };

// By address, or else by the file's base name.
typedef struct wanted {
  uint64_t address;
  const char *name;
} wanted;

// Sets `alive` if the thread has any mapping.
static bool search_maps(int thread, wanted want, st_region *region, bool *alive) {
  char line[PATH_MAX + 128];
  snprintf(line, sizeof line, "/proc/%d/maps", thread);
  FILE *maps = fopen(line, "re");
  if (!maps)
    return false;
  bool found = false;
  while (!found && fgets(line, sizeof line, maps)) {
    *alive = true;
    int path = 0;
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %*s %" SCNx64 " %*s %" SCNu64 " %n", &region->start,
               &region->end, &region->offset, &region->inode, &path) != 4)
      continue;
    snprintf(region->path, sizeof region->path, "%.*s", (int)strcspn(line + path, "\n"),
             line + path);
    found = want.name ? strcmp(basename(region->path), want.name) == 0
                      : region->start <= want.address && want.address < region->end;
  }
  fclose(maps);
  region->thread = thread;
  return found;
}

static bool search_process(int pid, wanted want, st_region *region) {
  bool alive = false, found = search_maps(pid, want, region, &alive);
  if (alive)
    return found;
  // Once the main thread has exited, only the others show the process's memory.
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/task", pid);
  DIR *threads = opendir(path);
  if (!threads)
    return false;
  for (struct dirent *entry; !alive && (entry = readdir(threads));)
    found = search_maps((int)strtol(entry->d_name, NULL, 10), want, region, &alive);
  closedir(threads);
  return found;
}

bool st_process_region(int pid, uint64_t address, st_region *region) {
  return search_process(pid, (wanted){.address = address}, region);
}

bool st_process_region_named(int pid, const char *name, st_region *region) {
  return search_process(pid, (wanted){.name = name}, region);
}

static bool read_memory(int memory, uint64_t address, void *bytes, size_t size) {
  return pread(memory, bytes, size, (off_t)address) == (ssize_t)size;
}

// glibc's loader turns some of the dynamic section's addresses into loaded ones.
static void restore_dynamic(char *bytes, size_t size, const st_mapping *mapping) {
  Elf64_Dyn entry;
  for (size_t at = 0; at + sizeof entry <= size; at += sizeof entry) {
    memcpy(&entry, bytes + at, sizeof entry);
    if (mapping->start <= entry.d_un.d_ptr)
      entry.d_un.d_ptr -= mapping->bias;
    memcpy(bytes + at, &entry, sizeof entry);
  }
}

static bool is_copied(const Elf64_Phdr *segment) {
  bool useful =
      segment->p_type == PT_DYNAMIC || (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W));
  return useful && segment->p_offset < MOST_COPIED_BYTES && segment->p_filesz < MOST_COPIED_BYTES;
}

static st_file *copy_segments(st_files *files, int memory, const st_mapping *mapping) {
  Elf64_Ehdr header;
  Elf64_Phdr segments[MOST_SEGMENTS];
  if (!read_memory(memory, mapping->start, &header, sizeof header) ||
      memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MOST_SEGMENTS ||
      !read_memory(memory, mapping->start + header.e_phoff, segments,
                   header.e_phnum * sizeof *segments))
    return NULL;
  size_t size = sizeof header;
  for (int i = 0; i < header.e_phnum; i++)
    if (is_copied(&segments[i]))
      size = ST_MAX(size, segments[i].p_offset + segments[i].p_filesz);
  char *bytes = calloc(size, 1);
  if (!bytes)
    return NULL;
  bool whole = true;
  for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
    if (!is_copied(segment))
      continue;
    char *place = bytes + segment->p_offset;
    whole &= read_memory(memory, mapping->bias + segment->p_vaddr, place, segment->p_filesz);
    if (segment->p_type == PT_DYNAMIC)
      restore_dynamic(place, segment->p_filesz, mapping);
  }
  header.e_shnum = 0; // section headers are not loaded
  memcpy(bytes, &header, sizeof header);
  st_file *file = whole ? st_files_copy(files, bytes, size) : NULL;
  free(bytes);
  return file;
}

st_file *st_process_copy_image(st_files *files, int thread, const st_mapping *mapping) {
  char path[32];
  snprintf(path, sizeof path, "/proc/%d/mem", thread);
  int memory = open(path, O_RDONLY | O_CLOEXEC);
  if (memory < 0)
    return NULL;
  st_file *file = copy_segments(files, memory, mapping);
  close(memory);
  return file;
}

st_file *st_process_copy_vdso(st_files *files) {
  const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);
  if (!header)
    return NULL;
  return st_files_copy(files, header, header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr));
}
