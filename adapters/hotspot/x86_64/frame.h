// The frames of HotSpot on x86-64.
#pragma once

#include "hotspot/frames.h"

// The words of an interpreter's frame, counted from its frame pointer.
enum {
  ST_SLOT_RETURN = 1,
  ST_SLOT_SENDER_SP = -1,
  ST_SLOT_LAST_SP = -2,
  ST_SLOT_METHOD = -3,
  ST_SLOT_POOL_CACHE = -6,
  ST_SLOT_LOCALS = -7,
  ST_SLOT_BYTECODE = -8
};

// What a walk keeps in its scratch words.
enum {
  ST_SCRATCH_WRAPPER,    // the JavaCallWrapper of the last call into Java that it has left
  ST_SCRATCH_STATE_NOTED // it has met generated code
};

static inline uintptr_t st_slot(uintptr_t fp, intptr_t slot) { return fp + slot * 8; }

// The caller of a frame that starts, as nearly all do, with a return address and a saved rbp.
static inline stacktick_registers st_caller_at(const st_jvm_view *view, uintptr_t link) {
  return (stacktick_registers){.pc = st_peek(view->reader, st_slot(link, ST_SLOT_RETURN)),
                               .sp = link + 16,
                               .fp = st_peek(view->reader, link)};
}

static inline st_interpreted st_interpreted_at(const st_jvm_view *view, uintptr_t fp) {
  return (st_interpreted){st_peek(view->reader, st_slot(fp, ST_SLOT_METHOD)),
                          st_peek(view->reader, st_slot(fp, ST_SLOT_POOL_CACHE)),
                          st_peek(view->reader, st_slot(fp, ST_SLOT_BYTECODE))};
}

// A virtual thread that resumes gets only its newest frames back on the stack, and the last of them
// returns to a barrier. Returns whether `pc` is that barrier.
bool st_is_return_barrier(const st_jvm_view *view, const st_blob *blob, uintptr_t pc);

// Pushes the frames that still wait in the heap, or a gap unless `at_barrier`. Then it moves
// `frame` to the carrier thread. Returns false if no virtual thread runs here.
bool st_leave_continuation(const st_jvm_view *view, stacktick_registers *frame, bool at_barrier);
