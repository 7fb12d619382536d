// What a ring carries. Both ends come from one build, so none of this is a stable format.
#pragma once

#include <stacktick/code.h>
#include <stacktick/stack.h>

#include "core/module.h"

enum { ST_MAX_FRAMES = 1 << 16 };

// A record is a struct, then text where that is noted. Text ends with a NUL.
typedef enum st_record_type {
  ST_RECORD_START = 1,    // st_start_record, the program's path, its command line
  ST_RECORD_FORK,         // uint64_t: a child with this fork_key copies the process as it is now
  ST_RECORD_UNSAMPLED,    // int32_t: this process runs, or is about to, with no agent sampling it
  ST_RECORD_PIN,          // a path that is, or is about to be, loaded
  ST_RECORD_MODULE,       // st_mapping, its path
  ST_RECORD_MODULE_GONE,  // st_mapping
  ST_RECORD_THREAD_START, // int32_t: the agent samples this thread
  ST_RECORD_THREAD_END,   // int32_t: it no longer does
  ST_RECORD_THREAD_NAME,  // st_name_record, the name
  ST_RECORD_SAMPLE,       // st_sample_record, its own frames
  ST_RECORD_CODE_ADDED,   // st_code_record, positions, st_inlined_records, their origins' text
  ST_RECORD_CODE_MOVED,   // st_move_record
  ST_RECORD_CODE_REMOVED, // uint64_t: its start
  ST_RECORD_RUNNING,      // st_running_record
  ST_RECORD_NOTE,         // a line for the summary
  ST_RECORD_SOURCE_MAP,   // bool: whether it is the first piece, the script, a piece of the URL
  ST_RECORD_TYPE_END
} st_record_type;

typedef struct st_start_record {
  uint64_t time_ns;
  uint64_t fork_key; // 0 after exec
  int32_t parent;
} st_start_record;

typedef struct st_name_record {
  int32_t thread;
  uint8_t chosen; // given to the library, so that it outranks the kernel's
} st_name_record;

typedef struct st_sample_record {
  uint64_t time_ns, weight_ns;
  int32_t thread; // a polled track is -1 minus its number
  uint32_t vm;
  uint32_t lost_events; // the ring's count when the stack was walked
  // The outermost frames are left out where they equal those of the thread's last chained sample.
  uint32_t shared_frames;
  int32_t lock_holder;
  uint16_t system_call;
  uint8_t state, end, flags; // as in stacktick_sample
  uint8_t chained;
  uint32_t kernel_entry; // of a sample of system time
} st_sample_record;

// Tells apart the places from which a thread enters the kernel.
static inline uint32_t st_kernel_entry(const stacktick_registers *user) {
  return (uint32_t)(user->pc * 0x9e3779b1 + user->sp);
}

// The flags of <stacktick/profile.h>, which the sampling library does not include.
enum {
  ST_SAMPLE_IN_KERNEL = 1,
  ST_SAMPLE_WAITING = 2,
  ST_SAMPLE_MANAGED_SKIPPED = 4,
  ST_SAMPLE_ALL_FLAGS = 7,
  // These two are for the recorder alone.
  ST_SAMPLE_FROM_OUTSIDE = 64, // of CPU time, which an agent may have sampled too
  ST_SAMPLE_OFF_CPU = 128
};

// Elapsed time in which a thread was seen running, or ready to.
typedef struct st_running_record {
  uint64_t weight_ns;
  int32_t thread;
} st_running_record;

// The text of an origin is its name, then its file. The code's own comes first.
typedef struct st_code_record {
  uint64_t start, length, since;
  uint32_t line, column;
  uint32_t position_count, inlined_count;
  uint16_t language, tier;
  uint32_t generation; // in which a walker described it, from 1; 0 if its end will be reported
} st_code_record;

typedef struct st_inlined_record {
  uint32_t line, column;
  uint32_t caller, call_line, call_column;
} st_inlined_record;

typedef struct st_move_record {
  uint64_t from, to;
} st_move_record;
