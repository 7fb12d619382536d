// Turns offsets in a script's source into lines and columns. V8 keeps no table of line ends unless
// asked, so we keep marks of our own, and only as far into a script as samples have led.
// Signal-safe. All zeros is an empty index.
#pragma once

#include "heap.h"

enum { ST_V8_MARK_STRIDE = 1024, ST_V8_MARKS = 1 << 17, ST_V8_MARKED_SCRIPTS = 1 << 12 };

// Where a scan has got to: how many lines have ended, and the offset at which the next began.
typedef struct st_v8_mark {
  uint32_t line, line_start;
} st_v8_mark;

typedef struct st_v8_marked_script {
  uint64_t key;
  uint32_t first, count; // its marks so far
} st_v8_marked_script;

typedef struct st_v8_lines {
  uint32_t marks_used, scripts_used;
  st_v8_marked_script scripts[ST_V8_MARKED_SCRIPTS];
  st_v8_mark marks[ST_V8_MARKS];
} st_v8_lines;

void st_v8_lines_clear(st_v8_lines *lines);

// `key` tells this source from any other. Returns false if it cannot be read or is too short.
bool st_v8_lines_find(st_v8_lines *lines, stacktick_reader *reader, uint64_t key,
                      const st_v8_characters *source, uint32_t offset, st_v8_mark *mark);
