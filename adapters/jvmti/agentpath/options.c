#include "jvmti/agentpath/options.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_INTERVAL_MS = 3600000, MAX_KEEP = 10000000 };

static const char *value_of(const char *word, const char *key) {
  return strncmp(word, key, strlen(key)) == 0 ? word + strlen(key) : NULL;
}

// Returns 0 unless it is a number from 1 to `most`.
static uint64_t parse_number(const char *text, const char *end, uint64_t most) {
  char *stop;
  uint64_t number = strtoull(text, &stop, 10);
  return stop == end && number <= most ? number : 0;
}

static bool parse_word(const char *word, const char *end, st_agentpath_options *options) {
  const char *value;
  if ((value = value_of(word, "file=")))
    return value < end && snprintf(options->file, sizeof options->file, "%.*s", (int)(end - value),
                                   value) < PATH_MAX;
  if ((value = value_of(word, "interval=")))
    return (options->interval_ns = parse_number(value, end, MAX_INTERVAL_MS) * 1000000) != 0;
  if ((value = value_of(word, "keep=")))
    return (options->keep = parse_number(value, end, MAX_KEEP)) != 0;
  return false;
}

// Sets errno if not. A regular file is replaced by another that is made beside it.
static bool is_writable(const char *path) {
  char folder[PATH_MAX];
  struct stat status;
  if (stat(path, &status) != 0) {
    if (errno != ENOENT)
      return false;
    snprintf(folder, sizeof folder, "%s", path);
  } else if (S_ISDIR(status.st_mode)) {
    errno = EISDIR;
    return false;
  } else if (!S_ISREG(status.st_mode)) {
    return access(path, W_OK) == 0;
  } else if (access(path, W_OK) != 0 || !realpath(path, folder)) {
    return false;
  }
  char *slash = strrchr(folder, '/');
  if (slash)
    slash[1] = 0;
  return access(slash ? folder : ".", W_OK) == 0;
}

// The file is written at the end, and that is too late to learn that it cannot be.
static bool can_write(const st_agentpath_options *options) {
  if (is_writable(options->file))
    return true;
  fprintf(stderr, "stacktick: cannot write %s: %s. Choose another with file=PATH\n", options->file,
          strerror(errno));
  return false;
}

bool st_agentpath_parse(const char *text, st_agentpath_options *options) {
  *options = (st_agentpath_options){.file = "stacktick.profile"};
  for (const char *end; text && *text; text = end + (*end == ',')) {
    end = strchrnul(text, ',');
    if (!parse_word(text, end, options)) {
      fprintf(stderr,
              "stacktick: bad option '%.*s'. There are file=PATH, interval=MILLISECONDS and "
              "keep=SAMPLES, joined by commas\n",
              (int)(end - text), text);
      return false;
    }
  }
  return can_write(options);
}
