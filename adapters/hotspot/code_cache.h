// Finds the piece of generated code, the blob, that holds an address.
#pragma once

#include "hotspot/jvm.h"

// Everything from `address` up to `code_end` can be read through the view's lasting reader.
typedef struct st_blob {
  uintptr_t address, code_start, code_end;
  uintptr_t frame_size; // in bytes, with the return address; 0 if it has no fixed frame
  bool is_method;       // an nmethod, which has the rest
  uint32_t id;
  uintptr_t deopt_handlers[2];
} st_blob;

// Each page read from another process costs microseconds, and most of a stack is as it was in the
// last sample. A method's code takes far longer to be freed and replaced than these are kept.
enum { ST_RECENT_BLOBS = 4096 };
typedef struct st_recent_blob {
  uintptr_t address;
  uint64_t stamp;
  st_blob blob;
} st_recent_blob;

// Completes the view. Its `code` is `spare` while the VM is starting. Returns false if there is no
// code yet.
bool st_code_cache_open(st_jvm_view *view, st_code_cache *spare);

static inline const st_code_heap *st_code_heap_of(const st_jvm_view *view, uintptr_t address) {
  for (size_t i = 0; i < view->code->heap_count; i++)
    if (address >= view->code->heaps[i].start && address < view->code->heaps[i].end)
      return &view->code->heaps[i];
  return NULL;
}

// The view's lasting reader can read from the heap's start up to here.
static inline uintptr_t st_code_heap_top(const st_jvm_view *view, const st_code_heap *heap) {
  return st_peek(view->lasting,
                 heap->object + view->layout->heap_memory + view->layout->space_committed_end);
}

static inline bool st_in_interpreter(const st_jvm_view *view, uintptr_t address) {
  return address >= view->code->interpreter_start && address < view->code->interpreter_end;
}

bool st_blob_find(const st_jvm_view *view, uintptr_t address, st_blob *blob);

// The VM's word for its kind, such as "vtable chunks".
bool st_blob_name(const st_jvm_view *view, const st_blob *blob, char *out, size_t size);

// 0 for the wrapper of a native method, 1 to 3 for C1's code and 4 for C2's.
enum { ST_OPTIMIZED_LEVEL = 4 };
unsigned st_nmethod_level(const st_jvm_view *view, const st_blob *blob);

// Deoptimisation replaces a frame's return address, and saves the old one in the frame.
uintptr_t st_nmethod_original_pc(const st_jvm_view *view, const st_blob *blob, uintptr_t pc,
                                 uintptr_t sp);
