// One HotSpot VM, in this process or in another, and what walks have learnt about it.
//
// Everything in this folder but adapter.c and layout.c runs in a signal handler.
#pragma once

#include "common/bytes.h"
#include "hotspot/layout.h"

enum { ST_JVM_CODE_HEAPS = 4, ST_JVM_SITES = 16384, ST_JVM_THREADS = 4096, ST_JVM_FIELDS = 8 };

typedef struct st_code_heap {
  uintptr_t object; // the VM's CodeHeap
  uintptr_t start, end, segment_map;
  unsigned segment_shift;
} st_code_heap;

typedef struct st_code_cache {
  st_code_heap heaps[ST_JVM_CODE_HEAPS];
  size_t heap_count;
  uintptr_t interpreter_start, interpreter_end;
  uintptr_t call_stub_return;
} st_code_cache;

// Threads share the caches without a lock: each entry is one word, or is checked before use.
typedef struct st_jvm {
  st_jvm_layout layout;
  stacktick_reader *direct;      // loads with no check; NULL if the VM is in another process
  int pid;                       // of that other process
  struct st_recent_blob *recent; // for another process; see code_cache.h
  int code_state;
  st_code_cache code;
  uintptr_t stub_list;
  uintptr_t continuation_offset; // in a JavaThread
  uint64_t fields[ST_JVM_FIELDS];
  uint64_t sites[ST_JVM_SITES];
  struct st_jvm_thread {
    uint64_t summary;
    uintptr_t address;
  } threads[ST_JVM_THREADS];
} st_jvm;

// What one walk needs to read the VM.
typedef struct st_jvm_view {
  st_jvm *jvm;
  const st_jvm_layout *layout;
  stacktick_walk *walk;
  stacktick_reader *reader;
  // For what the code cache has committed, which is never unmapped. In the VM's own process, this
  // spares a system call for each page.
  stacktick_reader *lasting;
  const st_code_cache *code;
  uint32_t collections; // how many have started
} st_jvm_view;

st_jvm_view st_jvm_view_of(st_jvm *jvm, stacktick_walk *walk);

// Like st_peek(), for 1 to 8 bytes.
static inline uintptr_t st_jvm_peek(stacktick_reader *reader, uintptr_t address, size_t size) {
  uintptr_t value = 0;
  return stacktick_read(reader, address, &value, size) ? value : 0;
}

// Whether a boolean flag exists and is on.
static inline bool st_jvm_flag(const st_jvm_view *view, uintptr_t flag) {
  return flag && st_jvm_peek(view->reader, flag, 1);
}

// Takes one number in the encoding of debug data and field tables.
uint32_t st_jvm_take_number(const st_jvm_view *view, st_bytes *bytes);

// Copies a Symbol's text, cut to fit. Returns false if there is none.
bool st_jvm_read_symbol(const st_jvm_view *view, uintptr_t symbol, char *out, size_t size);

// `text` is short.
bool st_jvm_symbol_is(const st_jvm_view *view, uintptr_t symbol, const char *text);

// The Symbol at an index of a constant pool, or 0.
uintptr_t st_jvm_pool_symbol(const st_jvm_view *view, uintptr_t pool, uint32_t index);
