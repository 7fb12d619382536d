// The one stack walk, for this process and for others. Signal-safe.
#pragma once

#include <stacktick/walker.h>

enum { ST_MAX_WALKERS = 4 };

// The code of one process: its modules, and a cache of their unwind rules.
typedef struct st_space st_space;

// Takes what walkers describe.
typedef struct st_describer {
  bool (*knows)(struct st_describer *describer, uintptr_t start, uint64_t fingerprint);
  void (*describe)(struct st_describer *describer, const stacktick_code *code,
                   uint64_t fingerprint);
  void (*name_thread)(struct st_describer *describer, int thread_id, const char *name); // optional
  bool (*source_map)(struct st_describer *describer, const char *file, const char *piece,
                     bool first);                  // optional
  uint64_t (*era)(struct st_describer *describer); // never 0
} st_describer;

typedef struct st_walker_binding {
  const stacktick_walker *walker;
  void *thread_data;
  uint32_t vm;
} st_walker_binding;

typedef struct st_walk_request {
  st_space *space;
  stacktick_reader *reader;
  stacktick_registers registers;
  bool from_call;  // registers.pc is a return address
  bool skip_first; // the walk starts at the caller of the frame that `registers` are in
  int thread_id;
  uintptr_t thread_pointer;
  stacktick_registers *last; // optional; gets the outermost frame that was reached
  st_describer *describer;   // NULL if nobody listens
  struct st_trail *trail;    // the thread's, or NULL
  size_t walker_count;
  st_walker_binding walkers[ST_MAX_WALKERS];
} st_walk_request;

// Zeroes the optional fields. A compiler's way to zero all of it takes as long as ten frames.
static inline void st_walk_request_clear(st_walk_request *request) {
  request->from_call = request->skip_first = false;
  request->thread_id = 0;
  request->thread_pointer = 0;
  request->last = NULL;
  request->describer = NULL;
  request->trail = NULL;
  request->walker_count = 0;
}

// Sets info's frame_count and end. Walkers start from info's state. The first one that changes it
// decides both the state and the VM: its `instance`, or else its binding's.
void st_walk(const st_walk_request *request, stacktick_frame *frames, size_t limit,
             stacktick_sample_info *info);
