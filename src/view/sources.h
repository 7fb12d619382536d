// The source text in a page: that of sampled functions, and no other.
#pragma once

#include "base/pool.h"
#include "export/output.h"
#include "view/extent.h"

// Set the first two; the rest is zeros.
typedef struct st_page_sources {
  st_source_finder finder;
  bool left_out;
  st_pool files;         // their names
  st_extent *extents;    // by function, once written
  size_t embedded_count; // files that gave any text
} st_page_sources;

// A file's index in the page, or ST_ABSENT if memory runs out.
uint32_t st_page_file(st_page_sources *sources, const char *name);

// Writes the member `files`, after which no more may be added. Returns false if memory runs out.
bool st_put_page_sources(st_output *out, st_page_sources *sources);

void st_page_sources_deinit(st_page_sources *sources);
