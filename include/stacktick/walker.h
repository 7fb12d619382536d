// Layer 2: a walker adds a VM's frames to the native ones, in call order.
//
// Its callbacks run in a signal handler, or in another process that samples this one. So they
// take no lock, allocate nothing, use at most 16 KiB of stack, and read the VM's memory through
// stacktick_read().
#ifndef STACKTICK_WALKER_H
#define STACKTICK_WALKER_H

#include <stacktick/code.h>
#include <stacktick/stack.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stacktick_reader {
  // Addresses from `start` up to `end` can be loaded directly, after adding `offset`.
  uintptr_t start, end, offset;
  bool (*read)(struct stacktick_reader *reader, uintptr_t address, void *out, size_t size);
} stacktick_reader;

// Returns false, and never faults, if the memory cannot be read.
static inline bool stacktick_read(stacktick_reader *reader, uintptr_t address, void *out,
                                  size_t size) {
  if (address < reader->start || address >= reader->end || size > reader->end - address)
    return reader->read(reader, address, out, size);
  __builtin_memcpy(out, (const void *)(address + reader->offset), size);
  return true;
}

typedef enum stacktick_caller_source {
  STACKTICK_CALLER_UNKNOWN,       // `caller` is not valid
  STACKTICK_CALLER_TABLE,         // from an unwind table
  STACKTICK_CALLER_FRAME_POINTER, // from the frame pointer, which misleads in a prologue
  STACKTICK_CALLER_WALKER,        // set by a walker
  STACKTICK_CALLER_NONE           // this frame is the outermost
} stacktick_caller_source;

// One walker's view of one walk.
typedef struct stacktick_walk {
  stacktick_reader *reader;
  int thread_id;            // the kernel's id of the sampled thread
  uintptr_t thread_pointer; // its TLS base, or 0 if that is not known
  void *thread_data;        // what it passed to stacktick_vm_enter(), or NULL

  stacktick_registers frame; // the machine frame being visited
  bool interrupted;          // `frame.pc` is an executing instruction, not a return address
  bool in_module;            // `frame.pc` is in a loaded ELF file
  // The next frame outwards. A walker that knows better overwrites both.
  stacktick_registers caller;
  stacktick_caller_source caller_source;

  stacktick_state state; // a walker that can tell the VM's state sets it
  uint32_t instance;     // likewise, to tell apart instances that share one stacktick_vm
  uintptr_t scratch[24]; // the walker's own; zero when the walk begins

  struct stacktick_walk_output *output; // the library's own
} stacktick_walk;

typedef enum stacktick_visit {
  STACKTICK_VISIT_KEEP,    // the machine frame follows whatever frames were pushed
  STACKTICK_VISIT_REPLACE, // the pushed frames, if any, stand for it
  STACKTICK_VISIT_STOP     // keep it, and end the walk as cut short
} stacktick_visit;

typedef struct stacktick_walker {
  void *context;
  // Optional. Sees the innermost frame first; returns false to sit this walk out.
  bool (*begin)(void *context, stacktick_walk *walk);
  // Called for each machine frame, innermost first.
  stacktick_visit (*visit)(void *context, stacktick_walk *walk);
  // Optional. Called last; may push the frames that no machine frame accounted for.
  void (*finish)(void *context, stacktick_walk *walk);
} stacktick_walker;

// Appends a frame. Returns false once the buffer is full.
STACKTICK_API bool stacktick_walk_push(stacktick_walk *walk, stacktick_frame frame);

// For a VM that cannot report code as it is made: the walker describes it on first sight.
// `fingerprint` is any value that changes when other code takes the address. Returns true if
// nobody listens, or if the code at `start` was last described with this fingerprint.
STACKTICK_API bool stacktick_walk_knows(stacktick_walk *walk, uintptr_t start,
                                        uint64_t fingerprint);

// While this number stays the same, code that stacktick_walk_knows() has confirmed stays known,
// until other code is reported in its place. So a walker can keep the answer in its own cache.
STACKTICK_API uint64_t stacktick_walk_era(stacktick_walk *walk);

// Reports code ahead of the sample that is being taken, which is dropped if the report is.
STACKTICK_API void stacktick_walk_describe(stacktick_walk *walk, const stacktick_code *code,
                                           uint64_t fingerprint);

// Gives the URL of the source map for JavaScript in `file`, ahead of describing that code. It comes
// in pieces of at most 4 KiB; a bare `data:` says that the map is to be found in the file. Returns
// false if the piece was lost, in which case start again at the next sample.
STACKTICK_API bool stacktick_walk_source_map(stacktick_walk *walk, const char *file,
                                             const char *piece, bool first);

// Names the sampled thread in profiles, for a VM that cannot call stacktick_thread_set_name().
STACKTICK_API void stacktick_walk_name_thread(stacktick_walk *walk, const char *name);

#ifdef __cplusplus
}
#endif
#endif
