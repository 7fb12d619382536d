// Finds the perf map and the jitdump file that belong to a process, and no others.
#pragma once

#include <sys/types.h>

#include "symbolize/jit_files.h"

typedef struct st_jit_search {
  int pid;
  uint64_t started_unix_ns;
  uint64_t stale_size, stale_hash; // of a perf map that an earlier process left under this id
  bool inspected;                  // whether the rest is set
  int own_pid;                     // as the process sees it
  uid_t user;
  int temporary_folder; // its /tmp, held since a map may be written only at exit
} st_jit_search;

// As for st_jit_create().
void st_jit_search_init(st_jit_search *search, int pid, uint64_t started_ns);
void st_jit_search_deinit(st_jit_search *search);

// These set the file's stream and offset if they find it.
void st_jit_search_perf_map(st_jit_search *search, st_jit_file *file);
void st_jit_search_jitdump(st_jit_search *search, st_jit_file *file);
