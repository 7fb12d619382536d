#include "format/source_file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/macros.h"
#include "core/timespec.h"

bool st_source_file_path(const char *file, char *path) {
  static const char scheme[] = "file://";
  bool is_url = strncmp(file, scheme, strlen(scheme)) == 0;
  size_t size = 0;
  for (file += is_url ? strlen(scheme) : 0; *file && size < PATH_MAX - 1; size++) {
    if (is_url && file[0] == '%' && isxdigit((uint8_t)file[1]) && isxdigit((uint8_t)file[2])) {
      path[size] = (char)strtol((char[]){file[1], file[2], '\0'}, NULL, 16);
      file += 3;
    } else {
      path[size] = *file++;
    }
  }
  path[size] = '\0';
  return size && !*file;
}

// Files under /proc pass for regular ones, but claim no size.
static bool is_source(const struct stat *status) {
  return S_ISREG(status->st_mode) && status->st_size > 0 && status->st_size <= ST_MAX_SOURCE_SIZE;
}

static stacktick_error read_opened(int fd, st_source_file *file) {
  struct stat status;
  if (fstat(fd, &status) != 0 || !is_source(&status))
    return STACKTICK_NOT_FOUND;
  size_t size = (size_t)status.st_size;
  char *text = malloc(size + 1);
  if (!text)
    return STACKTICK_NO_MEMORY;
  if (TEMP_FAILURE_RETRY(read(fd, text, size)) != status.st_size) {
    free(text);
    return STACKTICK_NOT_FOUND;
  }
  text[size] = '\0';
  *file = (st_source_file){text, size, st_nanoseconds(status.st_mtim)};
  return STACKTICK_OK;
}

stacktick_error st_source_file_read(const char *path, st_source_file *file) {
  // Merely opening a device can have effects, so look first.
  struct stat status;
  if (stat(path, &status) != 0 || !is_source(&status))
    return STACKTICK_NOT_FOUND;
  int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (fd < 0)
    return STACKTICK_NOT_FOUND;
  stacktick_error error = read_opened(fd, file);
  close(fd);
  return error;
}

size_t st_source_mark_size(const st_source_file *file) {
  static const char mark[] = "\xef\xbb\xbf";
  return strncmp(file->text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
}

uint64_t st_source_hash(const st_source_file *file) {
  XXH3_state_t state = {0};
  XXH3_64bits_reset(&state);
  const char *kept = file->text + st_source_mark_size(file), *end = file->text + file->size;
  for (const char *at = kept; (at = memchr(at, '\r', (size_t)(end - at))); at++) {
    if (at[1] == '\n') {
      XXH3_64bits_update(&state, kept, (size_t)(at - kept));
      kept = at + 1;
    }
  }
  XXH3_64bits_update(&state, kept, (size_t)(end - kept));
  return XXH3_64bits_digest(&state);
}
