// Finds the file that is the image which a process has loaded. For the thread that opens binaries.
#pragma once

#include <time.h>

#include "symbolize/binary.h"

enum { ST_MOST_ROOTS = 16 };

// A container's "/", held so that its files can be found after the process that loaded them ends.
typedef struct st_foreign_root {
  int descriptor;
  struct stat status;
} st_foreign_root;

typedef struct st_pin {
  st_file *file;
  uint64_t path_key, build_id_key; // the second is 0 if it has none
  int pid;
} st_pin;

typedef struct st_locator {
  st_files files;
  ST_VECTOR(st_pin) pins; // oldest first
  st_map pin_by_file, pin_by_path, pin_by_build_id;
  st_foreign_root roots[ST_MOST_ROOTS];
  size_t root_count;
  struct timespec created;
} st_locator;

void st_locator_init(st_locator *locator);
void st_locator_deinit(st_locator *locator);

// As st_symbolizer_pin().
void st_locator_pin(st_locator *locator, int pid, const char *path);

// Keeps the newest pins of the processes whose ids are keys of `living`, and marks their files.
void st_locator_sweep(st_locator *locator, const st_map *living);

// Sets the image and `from_memory` in the zeroed `found`, if it can.
void st_locator_find(st_locator *locator, int pid, const st_mapping *mapping, const char *path,
                     st_binary *found);

// Whether `pid` sees other files than we do, under the same paths.
bool st_locator_is_foreign(int pid);
