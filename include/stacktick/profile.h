// The profile model, in libstacktick-profile: tables that refer to each other by index.
// A profile is read-only, so any number of threads may use one at once.
#ifndef STACKTICK_PROFILE_H
#define STACKTICK_PROFILE_H

#include <stacktick/code.h>
#include <stacktick/stack.h>

#ifdef __cplusplus
extern "C" {
#endif

#define STACKTICK_NO_INDEX UINT32_MAX

enum {
  STACKTICK_FUNCTION_UNNAMED = 1,  // no symbol: its name is `module+0xSTART`, or a placeholder
  STACKTICK_FUNCTION_DISPATCH = 2, // an interpreter's own loop, which reports fold into its caller
  STACKTICK_FUNCTION_CUT_SHORT = 4 // `[cut short]`: outermost in each stack that missed its root
};

// Strings in a profile are valid UTF-8 and never NULL; "" means unknown. Equal strings are one
// pointer. They may hold any character but NUL.
typedef struct stacktick_function {
  const char *name, *module, *file;
  uint32_t line, column;
  stacktick_language language;
  uint32_t flags;
} stacktick_function;

// A place in a function. An inlined call is a location of its own.
typedef struct stacktick_location {
  uint32_t function;
  uint32_t line, column;
  const char *file; // the file that `line` is in, which macros and #include can change
  stacktick_tier tier;
  bool inlined; // inlined into the location that calls it
} stacktick_location;

// A node of the call tree. Callers come before their callees.
typedef struct stacktick_stack {
  uint32_t caller; // STACKTICK_NO_INDEX at the outermost frame
  uint32_t location;
} stacktick_stack;

// One program in one process: exec begins another, with the same pid.
typedef struct stacktick_process {
  int pid;
  const char *name, *command;
  const char *host;
} stacktick_process;

typedef struct stacktick_profile_thread {
  uint32_t process;
  int id;
  const char *name;
  bool polled; // its samples weigh elapsed time, and stay out of a CPU profile's totals
} stacktick_profile_thread;

enum {
  STACKTICK_SAMPLE_IN_KERNEL = 1,      // system time
  STACKTICK_SAMPLE_WAITING = 2,        // off the CPU
  STACKTICK_SAMPLE_MANAGED_SKIPPED = 4 // see stacktick_sample_info
};

typedef struct stacktick_sample {
  uint64_t time_ns; // since the profile's start
  uint64_t weight_ns;
  uint32_t stack; // its innermost frame; every sample has one
  uint32_t thread;
  uint32_t vm;          // the VM instance within its process, or 0
  int32_t lock_holder;  // the id of the thread whose mutex it waits for, or 0
  uint16_t system_call; // 1 + the number of the call that it waits in, or 0
  uint8_t state;        // stacktick_state
  uint8_t end;          // stacktick_walk_end
  uint8_t flags;
} stacktick_sample;

typedef enum stacktick_loss {
  STACKTICK_LOST_RING_FULL,   // samples that came faster than the recorder took them
  STACKTICK_LOST_UNFINISHED,  // records that a dying process left half written, or damaged
  STACKTICK_LOST_CODE_EVENTS, // code events; the code that they could concern lost its names
  STACKTICK_LOST_KERNEL,      // samples that the kernel dropped
  STACKTICK_LOSS_COUNT
} stacktick_loss;

// A line for the summary.
typedef struct stacktick_profile_note {
  const char *text;
  const char *module; // if known, the line matters only as far as this module is left unnamed
} stacktick_profile_note;

// A source file as it was during the recording.
typedef struct stacktick_source {
  const char *file; // as functions and locations name it
  const char *path; // where it was found
  uint64_t hash;    // of its text
  bool doubtful;    // newer than the code made from it, or not the same in all merged recordings
} stacktick_source;

typedef struct stacktick_profile {
  const char *command, *host, *architecture;
  uint64_t start_unix_ns, duration_ns;
  uint64_t interval_ns; // as asked for
  uint64_t cpu_ns;      // what the kernel charged to the program meanwhile; 0 if unknown
  uint64_t lost[STACKTICK_LOSS_COUNT];
  bool wall;    // weights are elapsed time, not CPU time
  bool cut_off; // the file ended early
  // Imported profiles may lack what recordings have.
  bool untimed;     // samples have no times, and one may stand for many
  const char *unit; // "" for time; otherwise weights are thousandths of this, such as "bytes"

  const stacktick_profile_note *notes;
  size_t note_count;
  const stacktick_source *sources;
  size_t source_count;
  const stacktick_function *functions;
  size_t function_count;
  const stacktick_location *locations;
  size_t location_count;
  const stacktick_stack *stacks;
  size_t stack_count;
  const stacktick_process *processes;
  size_t process_count;
  const stacktick_profile_thread *threads;
  size_t thread_count;
  const stacktick_sample *samples; // by rising time
  size_t sample_count;
} stacktick_profile;

// These tell a file's kind by its content, and treat it as untrusted. The caller destroys the
// profile. `name` is for messages.
STACKTICK_API stacktick_error stacktick_profile_open(const char *path, stacktick_profile **profile,
                                                     stacktick_failure *failure);
// Merges files, from one machine or many, with times aligned by their starts. "-" is stdin.
STACKTICK_API stacktick_error stacktick_profile_open_all(const char *const *paths, size_t count,
                                                         stacktick_profile **profile,
                                                         stacktick_failure *failure);
// Reads from the descriptor's offset to its end, and leaves it open.
STACKTICK_API stacktick_error stacktick_profile_read(int fd, const char *name,
                                                     stacktick_profile **profile,
                                                     stacktick_failure *failure);
STACKTICK_API stacktick_error stacktick_profile_parse(const void *bytes, size_t size,
                                                      const char *name, stacktick_profile **profile,
                                                      stacktick_failure *failure);

// A file that is already at `path` is replaced only on success.
STACKTICK_API stacktick_error stacktick_profile_save(const stacktick_profile *profile,
                                                     const char *path, stacktick_failure *failure);
STACKTICK_API void stacktick_profile_destroy(stacktick_profile *profile);

// Which samples to keep. Zero it, set `struct_size`, and fill in what matters.
//
// A pattern selects the names that equal it; failing that, those that end in it after a `.`, `::`
// or `/`; failing that, those that contain it or match it as a shell pattern. Processes and threads
// also answer to their ids, and processes to their hosts.
typedef struct stacktick_filter {
  size_t struct_size;
  const char *process, *thread; // patterns
  const char *function, *file;  // patterns, of which some frame of the stack must match each
  const char *without;          // a pattern of functions that the stack must not hold
  uint32_t vm;
  uint64_t from_ns, to_ns; // since the start; `to_ns` is outside the range, and 0 is the end
  bool polled;             // keep a CPU profile's polled threads, even if `thread` is NULL
  bool fold_dispatch;      // leave out an interpreter's own frames between managed ones
  uint64_t flags;          // STACKTICK_FILTER_*
} stacktick_filter;

enum {
  // Native code that a managed function calls is left out, and its time becomes that function's.
  STACKTICK_FILTER_MANAGED = 1
};

// Makes a new profile, which the caller destroys. Gives STACKTICK_NOT_FOUND if a pattern other than
// `without` matches nothing.
STACKTICK_API stacktick_error stacktick_profile_filter(const stacktick_profile *profile,
                                                       const stacktick_filter *filter,
                                                       stacktick_profile **filtered,
                                                       stacktick_failure *failure);

// Time by source position. A tick is a sample.
typedef struct stacktick_source_call {
  uint32_t function;
  uint64_t total_ns;
} stacktick_source_call;

typedef struct stacktick_source_position {
  const char *file;      // the function's own, unless a macro or an #include changed it
  uint32_t line, column; // 0 where unknown
  uint64_t self_ns;
  uint64_t total_ns;                  // of the samples whose stacks hold this position
  uint64_t inclusive_ns;              // of those behind its inclusive ticks
  const stacktick_source_call *calls; // made from here, by falling time
  size_t call_count;
} stacktick_source_position;

// One function. The three arrays are indexed together, by file, line and column. A sample gives its
// exclusive tick to the executing frame, and one inclusive tick to each function in its stack, at
// the function's innermost frame. An inlined call is a frame.
typedef struct stacktick_source_range {
  uint32_t function;
  uint64_t self_ns, total_ns;
  size_t count;
  const stacktick_source_position *positions;
  const uint64_t *exclusive_ticks, *inclusive_ticks;
} stacktick_source_range;

typedef struct stacktick_source_report {
  const stacktick_profile *profile;     // what the filter left; function indexes are into this one
  const stacktick_source_range *ranges; // by file and line
  size_t range_count;
} stacktick_source_report;

enum { STACKTICK_SOURCE_BY_LINE = 1 }; // one position for each line

// `filter` may be NULL; its `function` and `file` also choose the ranges. The caller destroys the
// report, before the profile.
STACKTICK_API stacktick_error stacktick_source_report_create(const stacktick_profile *profile,
                                                             const stacktick_filter *filter,
                                                             unsigned flags,
                                                             stacktick_source_report **report,
                                                             stacktick_failure *failure);
STACKTICK_API void stacktick_source_report_destroy(stacktick_source_report *report);

#ifdef __cplusplus
}
#endif
#endif
