// Layer 1: one sample of one stack.
#ifndef STACKTICK_STACK_H
#define STACKTICK_STACK_H

#include <stacktick/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stacktick_registers {
  uintptr_t pc, sp, fp;
  uintptr_t lr; // 0 where the machine has no link register
  // The ucontext_t that these came from, or NULL. Hand-written assembly can keep its frame's
  // address in any register.
  const void *ucontext;
} stacktick_registers;

typedef enum stacktick_frame_kind {
  STACKTICK_FRAME_PC,       // the instruction that was executing
  STACKTICK_FRAME_RETURN,   // a return address, which is named by the byte before it
  STACKTICK_FRAME_BYTECODE, // a place in reported code that the machine does not run itself
  STACKTICK_FRAME_KERNEL = 0xff
} stacktick_frame_kind;

// An address, with its kind in the top byte.
typedef uint64_t stacktick_frame;

static inline stacktick_frame stacktick_frame_make(stacktick_frame_kind kind, uint64_t address) {
  return (uint64_t)kind << 56 | (address << 8 >> 8);
}

static inline stacktick_frame_kind stacktick_frame_kind_of(stacktick_frame frame) {
  return (stacktick_frame_kind)(frame >> 56);
}

static inline uint64_t stacktick_frame_address(stacktick_frame frame) {
  return stacktick_frame_kind_of(frame) == STACKTICK_FRAME_KERNEL ? frame : frame << 8 >> 8;
}

typedef enum stacktick_state {
  STACKTICK_STATE_NONE, // in no VM
  STACKTICK_STATE_RUNNING,
  STACKTICK_STATE_COLLECTING,
  STACKTICK_STATE_COMPILING,
  STACKTICK_STATE_EXTERNAL,
  STACKTICK_STATE_IDLE,
  STACKTICK_STATE_OTHER,
  STACKTICK_STATE_COUNT
} stacktick_state;

typedef enum stacktick_walk_end {
  STACKTICK_END_ROOT,       // the outermost frame: the stack is whole
  STACKTICK_END_LIMIT,      // the frame buffer is full
  STACKTICK_END_NO_RULE,    // code with neither an unwind table nor a frame pointer
  STACKTICK_END_UNREADABLE, // the walk led to memory that cannot be read
  STACKTICK_END_BAD_FRAME,  // a caller that cannot be one
  STACKTICK_END_WALKER,     // a VM's walker gave up
  STACKTICK_END_COUNT
} stacktick_walk_end;

typedef struct stacktick_sample_info {
  size_t frame_count;
  stacktick_walk_end end;
  stacktick_state state;
  uint32_t vm;          // stacktick_vm_id() of the VM that the thread is in, or 0
  bool managed_skipped; // the VM was collecting, so its walker was not asked
} stacktick_sample_info;

// Takes the third argument of an SA_SIGINFO handler, which must outlive `registers`. Signal-safe.
STACKTICK_API void stacktick_registers_from_ucontext(stacktick_registers *registers,
                                                     const void *ucontext);

// Writes at most `limit` frames of the calling thread's stack, innermost first. With NULL for
// `registers`, the first frame is the caller. Signal-safe; junk registers only end the walk.
// It is fastest on a thread that has called stacktick_thread_attach().
STACKTICK_API void stacktick_sample_stack(const stacktick_registers *registers,
                                          stacktick_frame *frames, size_t limit,
                                          stacktick_sample_info *info);

// The clock of all samples and events: CLOCK_MONOTONIC, in nanoseconds. Signal-safe.
STACKTICK_API uint64_t stacktick_now(void);

#ifdef __cplusplus
}
#endif
#endif
