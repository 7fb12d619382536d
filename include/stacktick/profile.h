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
typedef struct stacktick_note {
  const char *text;
  const char *module; // if known, the line matters only as far as this module is left unnamed
} stacktick_note;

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

  const stacktick_note *notes;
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

// The caller destroys the profile.
STACKTICK_API stacktick_error stacktick_profile_open(const char *path, stacktick_profile **profile,
                                                     stacktick_failure *failure);
STACKTICK_API stacktick_error stacktick_profile_save(const stacktick_profile *profile,
                                                     const char *path, stacktick_failure *failure);
STACKTICK_API void stacktick_profile_destroy(stacktick_profile *profile);

#ifdef __cplusplus
}
#endif
#endif
