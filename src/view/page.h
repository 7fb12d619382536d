// The HTML page of `stacktick view`: the files in viewer/, and a profile as viewer/data.d.ts
// describes it.
#pragma once

#include "report/diff.h"

typedef struct st_page {
  const char *title, *summary;
  const stacktick_profile *profile;
  // For a comparison of `before` with `profile`, or both NULL.
  const stacktick_profile *before;
  const st_diff *diff;
  bool without_source;
  const char *const *source_folders;
} st_page;

// The caller checks `out` for errors. `source_count` gets the number of files whose text is in it.
stacktick_error st_write_page(const st_page *page, FILE *out, size_t *source_count,
                              stacktick_failure *failure);
