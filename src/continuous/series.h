// Profiles in one folder that are named STEM-TIME-TAG.EXTENSION after the path that the user gave.
// Half of the tag is random. The other half is a checksum of the rest of the name and of the
// recorded command, which is what shows a file to be of this series, in this run or a later one.
#pragma once

#include <limits.h>
#include <stacktick/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Tells the user of something while the recording goes on. Any thread may call it.
typedef __attribute__((format(printf, 1, 2))) void st_say_function(const char *format, ...);

typedef struct st_series {
  char folder[PATH_MAX - NAME_MAX - 1]; // "" or ending in a slash
  char stem[NAME_MAX + 1], extension[NAME_MAX + 1];
  char pattern[PATH_MAX]; // for a shell
  uint64_t command_hash, named_unix_ms;
  uint32_t run;
  size_t keep;
} st_series;

// Fails unless files can be made beside `path`.
stacktick_error st_series_init(st_series *series, const char *path, const char *command,
                               size_t keep, stacktick_failure *failure);

// Makes a file whose name sorts after all before it, and ends in `.partial` for now. Returns its
// descriptor, or -1. One thread at a time may call it.
int st_series_create(st_series *series, char path[PATH_MAX], stacktick_failure *failure);

// Takes `.partial` off the name, and off `path`.
stacktick_error st_series_publish(char *path, stacktick_failure *failure);

// Deletes all but the newest `keep`. A partial file counts once nothing has it open for writing.
void st_series_prune(const st_series *series);
