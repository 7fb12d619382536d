#include "continuous/series.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/failure.h"
#include "core/macros.h"
#include "format/layout.h"

#define PARTIAL ".partial"

enum {
  STAMP_SIZE = sizeof "20270104T114606.123Z-1a2b3c" - 1,
  CHECKSUM_SIZE = 6,
  ADDED_SIZE = 1 + STAMP_SIZE + CHECKSUM_SIZE + sizeof PARTIAL - 1,
  SIX_DIGITS = 0xffffff
};

static const char *folder_of(const st_series *series) {
  return *series->folder ? series->folder : ".";
}

static stacktick_error cannot_write(const st_series *series, stacktick_failure *failure) {
  return st_fail(failure, STACKTICK_IO, "cannot write %s: %s", series->pattern, strerror(errno));
}

stacktick_error st_series_init(st_series *series, const char *path, const char *command,
                               size_t keep, stacktick_failure *failure) {
  *series = (st_series){.command_hash = XXH3_64bits(command, strlen(command)), .keep = keep};
  const char *name = basename(path), *dot = strrchr(name, '.');
  if (!dot || dot == name)
    dot = name + strlen(name);
  if ((size_t)(name - path) >= sizeof series->folder || strlen(name) + ADDED_SIZE > NAME_MAX)
    return st_fail(failure, STACKTICK_LIMIT, "cannot write %.200s: %s", path,
                   strerror(ENAMETOOLONG));
  memcpy(series->folder, path, name - path);
  memcpy(series->stem, name, dot - name);
  memcpy(series->extension, dot, strlen(dot));
  snprintf(series->pattern, sizeof series->pattern, "%.*s-*%s", (int)(dot - path), path, dot);
  if (getentropy(&series->run, sizeof series->run) || access(folder_of(series), W_OK | X_OK))
    return cannot_write(series, failure);
  return STACKTICK_OK;
}

// `stamp` is the time and the random half of the tag.
static void spell_name(const st_series *series, const char *stamp, char name[NAME_MAX + 1]) {
  int length = snprintf(name, NAME_MAX + 1, "%s-%.*s", series->stem, STAMP_SIZE, stamp);
  uint64_t checksum = XXH3_64bits_withSeed(name, length, series->command_hash) & SIX_DIGITS;
  snprintf(name + length, NAME_MAX + 1 - length, "%06" PRIx64 "%s", checksum, series->extension);
}

int st_series_create(st_series *series, char path[PATH_MAX], stacktick_failure *failure) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  // The clock may have been set back.
  uint64_t unix_ms = (uint64_t)now.tv_sec * 1000 + now.tv_nsec / ST_MILLISECOND;
  series->named_unix_ms = unix_ms = ST_MAX(unix_ms, series->named_unix_ms + 1);
  char stamp[2 * STAMP_SIZE], name[NAME_MAX + 1];
  size_t length = strftime(stamp, sizeof stamp, "%Y%m%dT%H%M%S",
                           gmtime_r(&(time_t){(time_t)(unix_ms / 1000)}, &(struct tm){0}));
  snprintf(stamp + length, sizeof stamp - length, ".%03dZ-%06x", (int)(unix_ms % 1000),
           series->run & SIX_DIGITS);
  spell_name(series, stamp, name);
  stpcpy(stpcpy(stpcpy(path, series->folder), name), PARTIAL);
  int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (fd < 0)
    cannot_write(series, failure);
  else
    flock(fd, LOCK_EX | LOCK_NB);
  return fd;
}

stacktick_error st_series_publish(char *path, stacktick_failure *failure) {
  char partial[PATH_MAX];
  char *end = stpcpy(partial, path);
  path[end - partial - strlen(PARTIAL)] = '\0';
  if (rename(partial, path) == 0)
    return STACKTICK_OK;
  return st_fail(failure, STACKTICK_IO, "cannot rename %s: %s", partial, strerror(errno));
}

static bool is_being_written(int folder, const char *name) {
  int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  bool locked = fd < 0 || flock(fd, LOCK_SH | LOCK_NB) != 0;
  if (fd >= 0)
    close(fd);
  return locked;
}

static bool counts(const st_series *series, int folder, const char *name) {
  size_t stamp_at = strlen(series->stem) + 1;
  if (strlen(name) < stamp_at + STAMP_SIZE)
    return false;
  char expected[NAME_MAX + 1];
  spell_name(series, name + stamp_at, expected);
  size_t length = strlen(expected);
  return strncmp(name, expected, length) == 0 &&
         (!name[length] ||
          (strcmp(name + length, PARTIAL) == 0 && !is_being_written(folder, name)));
}

// A full disk leaves a file with only some of the magic number, or none.
static bool holds_our_profile(int folder, const char *name) {
  struct stat status;
  if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
    return false;
  int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0)
    return false;
  char magic[ST_MAGIC_SIZE];
  ssize_t size = read(fd, magic, sizeof magic);
  close(fd);
  return size >= 0 && memcmp(magic, ST_MAGIC, size) == 0;
}

void st_series_prune(const st_series *series) {
  int folder = open(folder_of(series), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0)
    return;
  struct dirent **entries = NULL;
  size_t newer = 0;
  for (int at = scandirat(folder, ".", &entries, NULL, alphasort); at-- > 0; free(entries[at])) {
    const char *name = entries[at]->d_name;
    if (counts(series, folder, name) && newer++ >= series->keep && holds_our_profile(folder, name))
      unlinkat(folder, name, 0);
  }
  free((void *)entries);
  close(folder);
}
