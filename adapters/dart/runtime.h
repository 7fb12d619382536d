// What is known of one Dart VM.
#pragma once

#include <stacktick/adapter.h>

enum { ST_DART_HINTS = 1 << 14, ST_DART_MAX_ISOLATES = 4096 };

typedef struct st_dart {
  unsigned version; // 100 times the major number plus the minor
  bool precompiled; // it runs an AOT snapshot
  bool has_lines;   // its source maps and line tables are laid out as positions.c expects

  // From the embedding API. Each only loads from the thread's own data.
  uintptr_t (*current_group)(void), (*current_isolate)(void);
  int64_t (*main_port)(void);

  // Learnt during walks, by any thread. Every value is checked where it is used.
  unsigned size_bit;                      // where an Instructions object's size begins in its word
  uint32_t table_path, failed_searches;   // the way from an isolate group to its table of code
  uint32_t unplaced_samples;              // of AOT code, between its calls
  uintptr_t code_near[ST_DART_HINTS];     // Code objects, by the addresses of their instructions
  int64_t isolates[ST_DART_MAX_ISOLATES]; // main ports, in order of first sight
} st_dart;
