// Where one CPython keeps what a walk needs.
#pragma once

#include <stacktick/adapter.h>

// Offsets in bytes, named after CPython's own fields.
typedef struct st_python_layout {
  uint32_t interpreters_head;
  struct {
    uint32_t next, threads_head;
  } interpreter;
  struct {
    uint32_t next, interp, thread_id, native_thread_id;
    uint32_t current_frame; // `cframe` up to 3.12
  } thread;
  struct {
    uint32_t current_frame, previous;
  } cframe;
  struct {
    uint32_t previous, executable, instr_ptr, owner;
    uint32_t is_entry;   // 3.11 only
    uint32_t tlbc_index; // 0 unless each thread has its own copy of the bytecode
  } frame;
  struct {
    uint32_t filename, qualname, linetable, firstlineno, co_code_adaptive, co_tlbc;
  } code;
  struct {
    uint32_t state, length, ascii_size, compact_size;
    uint32_t kind_bit; // where `kind` begins in `state`
  } unicode;
  uint32_t ob_type, ob_size, ob_sval;
} st_python_layout;

// A walk reads this much of a structure at once; every offset in the layout is below it.
enum { ST_PYTHON_HEADER_LIMIT = 320 };

typedef struct st_python {
  unsigned minor; // as in 3.minor
  st_python_layout layout;
  uintptr_t runtime, code_type, unicode_type, bytes_type;
  uintptr_t evaluator;          // _PyEval_EvalFrameDefault
  uintptr_t recent_states[512]; // hints: a thread's state, by its id
} st_python;

typedef enum st_python_presence {
  ST_PYTHON_ABSENT,
  ST_PYTHON_UNREADABLE, // and a note has said so
  ST_PYTHON_READABLE
} st_python_presence;

// Fills in a zeroed `python`.
st_python_presence st_python_find(stacktick_target *target, st_python *python);

// The word at `offset` in a copy of a structure.
static inline uintptr_t st_python_field(const uint8_t *copy, uint32_t offset) {
  uintptr_t word;
  __builtin_memcpy(&word, copy + offset, sizeof word);
  return word;
}
