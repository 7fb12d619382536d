#include <string.h>

#include "hotspot/method.h"
#include "hotspot/objects.h"
#include "hotspot/threads.h"
#include "hotspot/x86_64/frame.h"

// The record at the stack pointer of the frame that entered a continuation.
enum { ENTRY_PARENT = 8, ENTRY_CONTINUATION = 16, ENTRY_SIZE = 64 };
enum { MAX_NESTING = 64, MAX_CHUNKS = 1024 };

bool st_is_return_barrier(const st_jvm_view *view, const st_blob *blob, uintptr_t pc) {
  // mov rsp, [r15 + offset]: it starts by loading the entry's address from the JavaThread.
  static const uint8_t load[] = {0x49, 0x8b, 0xa7};
  uint8_t code[sizeof load];
  if (pc + sizeof load + 4 > blob->code_end ||
      !stacktick_read(view->lasting, pc, code, sizeof code) || memcmp(code, load, sizeof load) != 0)
    return false;
  uintptr_t offset = st_peek32(view->lasting, pc + sizeof load);
  if (view->layout->thread_continuation)
    return offset == view->layout->thread_continuation;
  __atomic_store_n(&view->jvm->continuation_offset, offset, __ATOMIC_RELAXED);
  return true;
}

static uintptr_t find_entry(const st_jvm_view *view, uintptr_t sp) {
  uintptr_t offset = __atomic_load_n(&view->jvm->continuation_offset, __ATOMIC_RELAXED);
  uintptr_t thread = offset ? st_jvm_find_thread(view) : 0;
  uintptr_t entry = thread ? st_peek(view->reader, thread + offset) : 0;
  for (int i = 0; entry && entry < sp && i < MAX_NESTING; i++)
    entry = st_peek(view->reader, entry + ENTRY_PARENT);
  return entry >= sp ? entry : 0;
}

// In a chunk, a frame's pointers into the stack are counts of words from where they are stored, or
// from the frame pointer.
static uintptr_t relative(const st_jvm_view *view, uintptr_t fp, intptr_t slot) {
  return st_slot(fp, (intptr_t)st_peek(view->reader, st_slot(fp, slot)));
}

// A running thread has taken its newest frames back. If they are here, it has just yielded, and the
// walk has seen them on the stack.
static bool starts_with_yield(const st_jvm_view *view, uintptr_t sp) {
  uintptr_t pc = st_peek(view->reader, sp - 8), method = 0;
  st_blob blob;
  if (st_in_interpreter(view, pc))
    method = st_peek(view->reader, st_slot(relative(view, sp - 16, 0), ST_SLOT_METHOD));
  else if (st_blob_find(view, pc, &blob) && blob.is_method)
    method = st_peek(view->lasting, blob.address + view->layout->nmethod_method);
  return st_method_is_named(view, method, "yield0");
}

static bool push_chunk(const st_jvm_view *view, uintptr_t sp, uintptr_t end) {
  if (sp < end && starts_with_yield(view, sp))
    return false;
  uintptr_t unextended_sp = sp;
  for (uintptr_t last = 0; sp < end && sp > last;) {
    uintptr_t pc = st_peek(view->reader, sp - 8);
    st_blob blob;
    last = sp;
    if (st_in_interpreter(view, pc)) {
      uintptr_t fp = relative(view, sp - 16, 0);
      st_interpreted frame = st_interpreted_at(view, fp);
      bool is_native;
      if (!st_push_interpreted(view, &frame, &is_native))
        return false;
      sp = relative(view, fp, ST_SLOT_LOCALS) + 8 >= end ? end : fp + 16;
      unextended_sp = relative(view, fp, ST_SLOT_SENDER_SP);
    } else if (st_blob_find(view, pc, &blob) && blob.is_method) {
      pc = st_nmethod_original_pc(view, &blob, pc, unextended_sp);
      if (!st_push_compiled(view, &blob, pc - 1, true))
        return false;
      unextended_sp += blob.frame_size;
      sp = unextended_sp + 16 >= end ? end : unextended_sp;
    } else {
      return false;
    }
  }
  return sp >= end;
}

static bool touch_chunk(const st_jvm_view *view, uintptr_t sp, uintptr_t end) {
  enum { PAGE = 4096, MOST = 64 * PAGE };
  for (uintptr_t page = (sp - 16) / PAGE * PAGE; page < end && page < sp + MOST; page += PAGE)
    st_peek(view->reader, page);
  return true;
}

static bool each_chunk(const st_jvm_view *view, uintptr_t entry,
                       bool (*visit)(const st_jvm_view *view, uintptr_t sp, uintptr_t end)) {
  uintptr_t continuation = st_peek(view->reader, entry + ENTRY_CONTINUATION), chunk;
  bool sound = st_object_follow(view, continuation, ST_CONTINUATION_TAIL, &chunk), any = false;
  for (int i = 0; sound && chunk && i < MAX_CHUNKS; i++) {
    uintptr_t top = st_object_field(view, chunk, ST_CHUNK_SP),
              bottom = st_object_field(view, chunk, ST_CHUNK_BOTTOM),
              start = st_object_end(view, chunk);
    uintptr_t sp = st_slot(start, st_peek32(view->reader, top)),
              end = st_slot(start, st_peek32(view->reader, bottom));
    any |= sp < end;
    sound = top && bottom && visit(view, sp, end) &&
            st_object_follow(view, chunk, ST_CHUNK_PARENT, &chunk);
  }
  return sound && any && !chunk;
}

static bool is_unchanged(const st_jvm_view *view, uintptr_t address) {
  uintptr_t now;
  return view->reader->read(view->reader, address, &now, sizeof now) &&
         now == st_peek(view->reader, address);
}

// From another process, the reader's window is a copy of the stack, and it keeps each other page
// from when it first reads it. The chunks are those of the sample only if, after that, the same
// virtual thread still returns to the barrier in the same place.
static bool push_frozen_frames(const st_jvm_view *view, uintptr_t entry, uintptr_t sp) {
  return (view->jvm->direct ||
          (each_chunk(view, entry, touch_chunk) && is_unchanged(view, entry + ENTRY_CONTINUATION) &&
           is_unchanged(view, sp - 8))) &&
         each_chunk(view, entry, push_chunk);
}

bool st_leave_continuation(const st_jvm_view *view, stacktick_registers *frame, bool at_barrier) {
  uintptr_t entry = find_entry(view, frame->sp);
  if (!entry || !((at_barrier && push_frozen_frames(view, entry, frame->sp)) || st_push_gap(view)))
    return false;
  *frame = st_caller_at(view, entry + ENTRY_SIZE);
  // The entry's own frame can be shown if the VM says where it stands.
  st_blob blob;
  uintptr_t pc = st_peek(view->reader, view->layout->continuation_return);
  return !st_blob_find(view, pc, &blob) || st_push_compiled(view, &blob, pc - 1, true);
}
