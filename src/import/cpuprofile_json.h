// The JSON of a .cpuprofile, as flat tables. Today's layout lists its nodes; the older one nests
// them under `head`.
#pragma once

#include "base/vector.h"
#include "profile/input.h"

typedef struct st_cpu_node {
  size_t offset; // in the file
  int64_t id, parent_id, hits, line, column;
  bool has_parent_id;
  const char *name, *url; // the builder's, or NULL
  uint32_t parent;        // an index, or STACKTICK_NO_INDEX
  uint32_t line_ticks;    // 1 + an index, or 0
} st_cpu_node;

typedef struct st_cpu_line_ticks {
  int64_t line, ticks;
  uint32_t next; // like st_cpu_node.line_ticks
} st_cpu_line_ticks;

typedef struct st_cpu_child {
  uint32_t parent;
  int64_t id;
} st_cpu_child;

typedef ST_VECTOR(double) st_cpu_numbers;

typedef struct st_cpu_json {
  bool nested;
  double start_time, end_time;
  ST_VECTOR(st_cpu_node) nodes;
  ST_VECTOR(st_cpu_line_ticks) line_ticks;
  ST_VECTOR(st_cpu_child) children;
  st_cpu_numbers samples, time_deltas, timestamps;
} st_cpu_json;

// `json` starts as zeros. Call st_cpu_json_deinit() either way.
stacktick_error st_cpu_json_parse(st_cpu_json *json, const st_input *input, st_builder *builder,
                                  stacktick_failure *failure);
void st_cpu_json_deinit(st_cpu_json *json);

// Fails with `what`, after the file's name and the line and column of `offset`.
stacktick_error st_cpu_json_fail(const st_input *input, size_t offset, stacktick_error code,
                                 const char *what, stacktick_failure *failure);
