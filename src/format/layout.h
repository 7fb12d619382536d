// The profile file's layout and limits. docs/file-format.md explains them.
#pragma once

#include <stdint.h>

#define ST_MAGIC "\x89STKTCK\n"

enum {
  ST_FORMAT_VERSION = 1,
  ST_MAGIC_SIZE = sizeof ST_MAGIC - 1,
  ST_PREAMBLE_SIZE = ST_MAGIC_SIZE + 4,
  ST_CHUNK_HEADER_SIZE = 12,
  ST_MAX_CHUNK_SIZE = 64 << 20, // once unpacked
  ST_MAX_STRING_SIZE = 1 << 20,
  ST_MAX_PLACES = 1024 // of one site
};

// These numbers are in files: add to the end only. Readers skip the kinds that they do not know.
typedef enum st_field {
  ST_FIELD_STRINGS,
  ST_FIELD_HEADER,
  ST_FIELD_PROCESSES,
  ST_FIELD_THREADS,
  ST_FIELD_FUNCTIONS,
  ST_FIELD_SITES,
  ST_FIELD_STACK_CALLERS,
  ST_FIELD_STACK_SITES,
  ST_FIELD_SAMPLE_TIMES,
  ST_FIELD_SAMPLE_WEIGHTS,
  ST_FIELD_SAMPLE_STACKS,
  ST_FIELD_SAMPLE_THREADS,
  ST_FIELD_SAMPLE_DETAILS,
  ST_FIELD_SAMPLE_EXTRAS,
  ST_FIELD_NOTES,
  ST_FIELD_SOURCES,
  ST_FIELD_TOTALS,
  ST_FIELD_END,
  ST_FIELD_COUNT
} st_field;

// The bits of a sample's details.
enum {
  ST_DETAIL_HAS_EXTRAS = 1,
  ST_DETAIL_STATE_SHIFT = 1,
  ST_DETAIL_END_SHIFT = 5,
  ST_DETAIL_FLAGS_SHIFT = 9,
  ST_DETAIL_MASK = 15 // of the state, and of the end
};

// What numbers are coded against. All zeros at the start of a segment.
typedef struct st_previous {
  uint64_t function_name, site, site_function, time_us;
  uint64_t unseen_site, unseen_stack;
} st_previous;
