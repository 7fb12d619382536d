// Requests that wait to be sent, as files in a folder that only this user can enter. Any number of
// threads and recorders may share one, and each request goes to one of them.
#pragma once

#include <limits.h>
#include <stacktick/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct st_spool {
  int folder;
  char path[PATH_MAX];
  uint64_t most_files, most_bytes;
} st_spool;

typedef struct st_spooled {
  int fd; // locked
  char name[NAME_MAX + 1];
  char *bytes;
  size_t size;
} st_spooled;

// Makes the folder if need be. `spool->path` and the limits are set by the caller.
stacktick_error st_spool_open(st_spool *spool, stacktick_failure *failure);

// A request is `head` and then `body`. Its time orders it among the others.
stacktick_error st_spool_add(const st_spool *spool, uint64_t unix_ns, const char *head,
                             const char *body, size_t size, stacktick_failure *failure);

// Deletes the oldest requests that are past the limits, and returns their number.
uint64_t st_spool_trim(const st_spool *spool);

uint64_t st_spool_count(const st_spool *spool);

// Takes the oldest request that nobody else has taken, if there is one, until it is released.
bool st_spool_take(const st_spool *spool, st_spooled *request);
void st_spool_release(const st_spool *spool, st_spooled *request, bool remove);
