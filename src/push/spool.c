#include "push/spool.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/failure.h"
#include "core/macros.h"

#define WHOLE ".request"
#define PARTIAL ".partial"

typedef struct listing {
  struct dirent **entries; // oldest first
  int count;
} listing;

static stacktick_error cannot_use(const st_spool *spool, stacktick_failure *failure) {
  return st_fail(failure, STACKTICK_IO, "cannot write to %.400s: %s", spool->path, strerror(errno));
}

stacktick_error st_spool_open(st_spool *spool, stacktick_failure *failure) {
  struct stat status;
  if ((mkdir(spool->path, S_IRWXU) && errno != EEXIST) ||
      (spool->folder = open(spool->path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) < 0)
    return cannot_use(spool, failure);
  // Whatever is in it would be sent with our credentials.
  if (fstat(spool->folder, &status) == 0 && status.st_uid == geteuid() &&
      !(status.st_mode & (S_IRWXO | S_IWGRP)))
    return STACKTICK_OK;
  close(spool->folder);
  return st_fail(failure, STACKTICK_IO, "%.400s must be this user's own, and closed to others",
                 spool->path);
}

stacktick_error st_spool_add(const st_spool *spool, uint64_t unix_ns, const char *head,
                             const char *body, size_t size, stacktick_failure *failure) {
  uint64_t tag = 0;
  (void)!getentropy(&tag, sizeof tag);
  char partial[64], whole[64];
  snprintf(partial, sizeof partial, "%020" PRIu64 "-%016" PRIx64 PARTIAL, unix_ns, tag);
  snprintf(whole, sizeof whole, "%020" PRIu64 "-%016" PRIx64 WHOLE, unix_ns, tag);
  int fd =
      openat(spool->folder, partial, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (fd < 0)
    return cannot_use(spool, failure);
  struct iovec parts[] = {{(void *)head, strlen(head)}, {(void *)body, size}};
  errno = ENOSPC; // what a short write means
  bool written = (size_t)writev(fd, parts, 2) == parts[0].iov_len + size;
  if (close(fd) == 0 && written && renameat(spool->folder, partial, spool->folder, whole) == 0)
    return STACKTICK_OK;
  stacktick_error error = cannot_use(spool, failure);
  unlinkat(spool->folder, partial, 0);
  return error;
}

static int is_whole(const struct dirent *entry) {
  return fnmatch("[0-9]*-*" WHOLE, entry->d_name, 0) == 0;
}

static int is_whole_or_partial(const struct dirent *entry) {
  return is_whole(entry) || fnmatch("[0-9]*-*" PARTIAL, entry->d_name, 0) == 0;
}

static listing list(const st_spool *spool, int (*wanted)(const struct dirent *)) {
  struct dirent **entries = NULL;
  int count = scandirat(spool->folder, ".", &entries, wanted, alphasort);
  return (listing){entries, entries && count > 0 ? count : 0};
}

static void free_listing(listing found) {
  for (int i = 0; i < found.count; i++)
    free(found.entries[i]);
  free((void *)found.entries);
}

// Returns a descriptor, or -1 if someone else has the file or has just removed it.
static int lock(const st_spool *spool, const char *name, struct stat *status) {
  int fd = openat(spool->folder, name, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0 || (flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, status) == 0 &&
                 S_ISREG(status->st_mode) && status->st_nlink))
    return fd;
  close(fd);
  return -1;
}

static uint64_t size_of(const st_spool *spool, const char *name) {
  struct stat status;
  return fstatat(spool->folder, name, &status, AT_SYMLINK_NOFOLLOW) ? 0 : (uint64_t)status.st_size;
}

uint64_t st_spool_trim(const st_spool *spool) {
  listing found = list(spool, is_whole_or_partial);
  uint64_t bytes = 0, deleted = 0;
  for (int i = 0; i < found.count; i++)
    bytes += size_of(spool, found.entries[i]->d_name);
  for (int i = 0;
       i < found.count && (found.count - deleted > spool->most_files || bytes > spool->most_bytes);
       i++) {
    struct stat status = {0};
    int fd = lock(spool, found.entries[i]->d_name, &status);
    if (fd < 0)
      continue;
    deleted += unlinkat(spool->folder, found.entries[i]->d_name, 0) == 0;
    bytes -= ST_MIN(bytes, (uint64_t)status.st_size);
    close(fd);
  }
  free_listing(found);
  return deleted;
}

uint64_t st_spool_count(const st_spool *spool) {
  listing found = list(spool, is_whole);
  free_listing(found);
  return (uint64_t)found.count;
}

static bool take_named(const st_spool *spool, const char *name, st_spooled *request) {
  struct stat status = {0};
  *request = (st_spooled){.fd = lock(spool, name, &status)};
  if (request->fd < 0)
    return false;
  request->size = (size_t)status.st_size;
  snprintf(request->name, sizeof request->name, "%s", name);
  if ((request->bytes = malloc(request->size + 1)) &&
      read(request->fd, request->bytes, request->size) == status.st_size)
    return true;
  st_spool_release(spool, request, false);
  return false;
}

bool st_spool_take(const st_spool *spool, st_spooled *request) {
  listing found = list(spool, is_whole);
  bool taken = false;
  for (int i = 0; !taken && i < found.count; i++)
    taken = take_named(spool, found.entries[i]->d_name, request);
  free_listing(found);
  return taken;
}

void st_spool_release(const st_spool *spool, st_spooled *request, bool remove) {
  if (remove)
    unlinkat(spool->folder, request->name, 0);
  close(request->fd);
  free(request->bytes);
}
