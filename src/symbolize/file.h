// Regular files, each as it was when first opened. They are read, never mapped, so one that is
// cut short or rewritten gives failed reads rather than SIGBUS or another file's bytes.
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

#include "base/map.h"
#include "base/vector.h"

typedef struct st_file {
  atomic_int descriptor; // -1 once given up, after which the file is reached by its path
  struct stat status;
  bool wanted; // survives the next sweep
  char path[]; // with links resolved, in the mount namespace that it came from; "" if it has none
} st_file;

// Owns files, and bounds how many descriptors they hold. Any thread may use it.
typedef struct st_files {
  pthread_mutex_t lock;
  ST_VECTOR(st_file *) all;
  st_map by_version;
  size_t given_up, most_held;
  struct st_files *owner; // if set, this is one thread's list of what it has had from the owner
} st_files;

void st_files_init(st_files *files);
void st_files_deinit(st_files *files);

// Frees the files that are not `wanted`, and clears that mark. No other thread may be using any.
void st_files_sweep(st_files *files);

// NULL unless the path leads to a regular file that can be read.
__attribute__((format(printf, 2, 3))) st_file *st_files_open(st_files *files, const char *format,
                                                             ...);

// Takes over `descriptor`, which may be -1, and is closed on failure.
st_file *st_files_adopt(st_files *files, int descriptor);

// A nameless file with a copy of these bytes, or NULL.
st_file *st_files_copy(st_files *files, const void *bytes, size_t size);

// Reads all of the range or fails.
bool st_file_read(st_file *file, uint64_t offset, void *bytes, size_t size);

// Whether reads can still succeed.
bool st_file_intact(st_file *file);
