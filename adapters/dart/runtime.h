// What is known of one Dart VM.
#pragma once

#include <stacktick/adapter.h>

enum { ST_DART_HINTS = 1 << 14 };

typedef struct st_dart {
  unsigned version; // 100 times the major number plus the minor
  bool precompiled; // it runs an AOT snapshot
  bool has_lines;   // its source maps and line tables are laid out as positions.c expects

  stacktick_target *target;

  // Getters of the embedding API. Each only loads from the thread's own data.
  uintptr_t current_group, current_isolate, main_port;
  bool callable; // they are in this process, and safe in a signal handler

  // Learnt during walks, by any thread. Every value is checked where it is used.
  unsigned size_bit;                    // where an Instructions object's size begins in its word
  uint32_t table_path, failed_searches; // the way from an isolate group to its table of code
  uint64_t next_search_ns;
  uint32_t unplaced_samples;          // of AOT code, between its calls
  uintptr_t code_near[ST_DART_HINTS]; // Code objects, by the addresses of their instructions
} st_dart;

// Fills in a zeroed `dart`. `inside` says that the target is this process. Returns false, and a
// note has said so, if the VM cannot be read.
bool st_dart_find(stacktick_target *target, bool inside, st_dart *dart);

// Calls a getter, or else works out its result for the thread. Signal-safe.
bool st_dart_get(const st_dart *dart, stacktick_reader *reader, uintptr_t thread_pointer,
                 uintptr_t getter, uintptr_t *result);
