#include "symbolize/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/macros.h"

enum { MOST_HELD = 4096 };

// Leaves out the change time, which unlinking moves.
static uint64_t version_of(const struct stat *status) {
  uint64_t fields[] = {status->st_dev, status->st_ino, status->st_size, status->st_mtim.tv_sec,
                       status->st_mtim.tv_nsec};
  return XXH3_64bits(fields, sizeof fields);
}

// Looks before it opens, since opening a device can have effects.
static bool is_regular(const char *path, struct stat *status) {
  return stat(path, status) == 0 && S_ISREG(status->st_mode);
}

static int open_without_waiting(const char *path) {
  return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static void give_up(st_file *file) {
  int descriptor = atomic_exchange(&file->descriptor, -1);
  if (descriptor >= 0)
    close(descriptor);
}

void st_files_init(st_files *files) {
  struct rlimit limit = {0};
  getrlimit(RLIMIT_NOFILE, &limit);
  *files = (st_files){.lock = PTHREAD_MUTEX_INITIALIZER,
                      .most_held = ST_MIN(limit.rlim_cur / 4 + 1, MOST_HELD)};
}

void st_files_sweep(st_files *files) {
  size_t kept = 0, given_up = 0;
  st_map_deinit(&files->by_version);
  for (size_t i = 0; i < files->all.count; i++) {
    st_file *file = files->all.items[i];
    if (!file->wanted) {
      give_up(file);
      free(file);
      continue;
    }
    file->wanted = false;
    given_up += i < files->given_up;
    st_map_set(&files->by_version, version_of(&file->status), kept);
    files->all.items[kept++] = file;
  }
  files->all.count = kept;
  files->given_up = given_up;
}

void st_files_deinit(st_files *files) {
  for (size_t i = 0; !files->owner && i < files->all.count; i++) {
    give_up(files->all.items[i]);
    free(files->all.items[i]);
  }
  ST_FREE(&files->all);
  st_map_deinit(&files->by_version);
}

static void read_path(int descriptor, char path[PATH_MAX]) {
  static const char DELETED[] = " (deleted)";
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
  ssize_t length = readlink(link, path, PATH_MAX - 1);
  path[ST_MAX(length, 0)] = '\0';
  ssize_t suffix = length - (ssize_t)strlen(DELETED);
  if (suffix > 0 && strcmp(path + suffix, DELETED) == 0)
    path[suffix] = '\0';
}

static bool keep(st_files *files, st_file *file) {
  pthread_mutex_lock(&files->lock);
  bool kept = ST_RESERVE(&files->all, 1) &&
              st_map_set(&files->by_version, version_of(&file->status), files->all.count);
  if (kept)
    files->all.items[files->all.count++] = file;
  if (files->all.count - files->given_up > files->most_held)
    give_up(files->all.items[files->given_up++]);
  pthread_mutex_unlock(&files->lock);
  return kept;
}

static st_files *owner_of(st_files *files) { return files->owner ? files->owner : files; }

static st_file *lend(st_files *files, st_file *file) {
  return !files->owner || ST_PUSH(&files->all, file) ? file : NULL;
}

st_file *st_files_adopt(st_files *files, int descriptor) {
  if (descriptor < 0)
    return NULL;
  char path[PATH_MAX];
  read_path(descriptor, path);
  size_t path_size = strlen(path) + 1;
  st_file *file = malloc(sizeof *file + path_size);
  if (file) {
    atomic_init(&file->descriptor, descriptor);
    file->wanted = false;
    memcpy(file->path, path, path_size);
    if (fstat(descriptor, &file->status) == 0 && S_ISREG(file->status.st_mode) &&
        keep(owner_of(files), file))
      return lend(files, file);
  }
  free(file);
  close(descriptor);
  return NULL;
}

st_file *st_files_open(st_files *files, const char *format, ...) {
  char path[PATH_MAX];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(path, sizeof path, format, arguments);
  va_end(arguments);
  struct stat status;
  if (length < 0 || length >= PATH_MAX || !is_regular(path, &status))
    return NULL;

  st_files *owner = owner_of(files);
  pthread_mutex_lock(&owner->lock);
  uint32_t index = st_map_get(&owner->by_version, version_of(&status));
  st_file *known = index == ST_ABSENT || index < owner->given_up ? NULL : owner->all.items[index];
  pthread_mutex_unlock(&owner->lock);
  return known ? lend(files, known) : st_files_adopt(files, open_without_waiting(path));
}

st_file *st_files_copy(st_files *files, const void *bytes, size_t size) {
  int descriptor = memfd_create("stacktick-image", MFD_CLOEXEC);
  if (descriptor >= 0 && write(descriptor, bytes, size) != (ssize_t)size) {
    close(descriptor);
    return NULL;
  }
  return st_files_adopt(files, descriptor);
}

static bool read_whole(int descriptor, uint64_t offset, char *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t count = pread(descriptor, bytes + done, size - done, (off_t)(offset + done));
    if (count > 0)
      done += count;
    else if (count == 0 || errno != EINTR)
      return false;
  }
  return true;
}

// Writing moves a file's time before it changes the bytes, so the check comes after the read.
static bool read_unchanged(const st_file *file, int descriptor, uint64_t offset, void *bytes,
                           size_t size) {
  struct stat status;
  return read_whole(descriptor, offset, bytes, size) && fstat(descriptor, &status) == 0 &&
         version_of(&status) == version_of(&file->status);
}

bool st_file_read(st_file *file, uint64_t offset, void *bytes, size_t size) {
  // The other thread may give the descriptor up meanwhile, and its number be used again. The check
  // of the version catches that too.
  int held = atomic_load(&file->descriptor);
  if (held >= 0 && read_unchanged(file, held, offset, bytes, size))
    return true;
  struct stat status;
  if (atomic_load(&file->descriptor) >= 0 || !is_regular(file->path, &status))
    return false;
  int reopened = open_without_waiting(file->path);
  if (reopened < 0)
    return false;
  bool read = read_unchanged(file, reopened, offset, bytes, size);
  close(reopened);
  return read;
}

bool st_file_intact(st_file *file) { return st_file_read(file, 0, NULL, 0); }
