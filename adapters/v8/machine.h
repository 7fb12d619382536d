// What differs between architectures. Signal-safe.
#pragma once

#include <stacktick/walker.h>

// Whether frames and the heap have been checked on this architecture.
extern const bool st_v8_machine_known;

// What V8 keeps in registers, as far as it is known. Only generated code honours them.
typedef struct st_v8_registers {
  uintptr_t roots;            // the isolate's tables
  uintptr_t closure;          // while a function is entered
  uintptr_t bytecode, offset; // in the interpreter
} st_v8_registers;

st_v8_registers st_v8_registers_of(const stacktick_registers *registers);

// For interrupted code that has built no frame, or none yet, or has taken it down: finds its
// caller. Returns false if the frame pointer is the code's own, or if that cannot be told.
bool st_v8_frameless_caller(stacktick_reader *reader, const stacktick_registers *frame,
                            stacktick_registers *caller);

// Baseline code, which begins at `start`, has a builtin build its frame, and so looks as if it had
// one from the outset. Finds its caller if it has been interrupted before that call.
bool st_v8_entering_caller(stacktick_reader *reader, uintptr_t start,
                           const stacktick_registers *frame, stacktick_registers *caller);

// One instruction, taken as if no condition held.
typedef struct st_v8_step {
  uintptr_t next;   // 0 if that cannot be told
  uintptr_t target; // of a branch or a jump, or 0
  bool is_call;
} st_v8_step;

st_v8_step st_v8_step_over(stacktick_reader *reader, uintptr_t pc);

// V8 can put its code behind a protection key, and a signal handler starts with all keys closed.
// Not signal-safe.
bool st_v8_has_keys(void);

// Lets this thread read behind every key. Returns what st_v8_restore_keys() takes.
uint32_t st_v8_open_keys(void);
void st_v8_restore_keys(uint32_t keys);
