// Finds the text of a profile's source files, and says whether it is the text that was profiled.
#pragma once

#include <limits.h>
#include <stacktick/profile.h>

#include "base/map.h"
#include "base/vector.h"
#include "format/source_file.h"

typedef enum st_source_state {
  ST_SOURCE_MISSING,
  ST_SOURCE_CHANGED,    // since the recording
  ST_SOURCE_DOUBTFUL,   // newer than the code that ran
  ST_SOURCE_UNVERIFIED, // the recording has no fingerprint of it, and nothing speaks against it
  ST_SOURCE_VERIFIED
} st_source_state;

typedef struct st_source_line {
  uint32_t start, size;              // in bytes, without the line's end
  uint32_t utf16_offset, utf16_size; // from after any byte-order mark
} st_source_line;

typedef struct st_source_text {
  st_source_state state;
  char path[PATH_MAX];    // where it was found
  st_source_file content; // any bytes
  ST_VECTOR(st_source_line) lines;
} st_source_text;

// Set the first two; the rest is zeros.
typedef struct st_source_finder {
  const stacktick_profile *profile;
  const char *const *folders; // ends with NULL, or is NULL. Any tail of a path may be under one
  st_map sources_by_file;
  const char *file;
  st_source_text text;
} st_source_finder;

// `file` is one of the profile's strings. The result lasts until another file is asked for. NULL if
// memory runs out.
const st_source_text *st_source_find(st_source_finder *finder, const char *file);
void st_source_finder_deinit(st_source_finder *finder);

// Whether the text may be shown beside the numbers.
static inline bool st_source_fits(const st_source_text *text) {
  return text->state >= ST_SOURCE_UNVERIFIED;
}

// What to say of the file after its name, as in "has changed since the recording"; "" if verified.
const char *st_source_problem(st_source_state state);

// The offset in UTF-16 units of a column, counted as `language` does, or -1 if there is no such
// line. Column 0 is the line's first word, and UINT32_MAX its end.
int64_t st_source_offset(const st_source_text *text, uint32_t number, uint32_t column,
                         stacktick_language language);
