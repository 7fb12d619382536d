// What the unwinder asks of an architecture. Each one's folder defines it.
#pragma once

#include <stacktick/walker.h>
#include <ucontext.h>

#define ST_QUOTE(text) #text
#define ST_QUOTE_EXPANDED(text) ST_QUOTE(text)
// clang-format off
#include ST_QUOTE_EXPANDED(ST_ARCHITECTURE/machine.h)
// clang-format on

// The general registers, by DWARF number.
typedef struct st_machine_state {
  uintptr_t pc;
  uint32_t known; // a bit for each valid value
  uintptr_t values[ST_REGISTER_COUNT];
} st_machine_state;

// `context` points to ST_CONTEXT_REGISTERS_SIZE bytes, from ST_CONTEXT_REGISTERS in a ucontext_t.
void st_machine_state_from_context(st_machine_state *state, const void *context);

// Return addresses that no call left behind.
typedef enum st_planted {
  ST_PLANTED_NOTHING,
  ST_PLANTED_SIGNAL_RETURN, // the kernel's, under a signal handler
  ST_PLANTED_CONTEXT_START  // under the first function of a fiber or goroutine
} st_planted;

st_planted st_code_planted_at(stacktick_reader *reader, uintptr_t pc);

bool st_code_follows_call(stacktick_reader *reader, uintptr_t address);

// Whether `pc` is just past the system call in libc's clone(), where a new thread begins.
bool st_code_follows_clone(stacktick_reader *reader, uintptr_t pc);

// Moves interrupted registers on to the epilogue of hand-written code that has realigned its stack
// in a well-known way. Leaves others alone.
void st_code_skip_to_epilogue(stacktick_reader *reader, stacktick_registers *registers);

// What code without an unwind table does with the stack on its way out.
typedef struct st_code_exit {
  uint32_t rule;    // an st_rule from sp, or ST_RULE_UNKNOWN
  bool frameless;   // fp is not to be followed, even if the rule fails
  bool in_prologue; // the function is about to set up a frame pointer
} st_code_exit;

st_code_exit st_code_find_exit(stacktick_reader *reader, uintptr_t pc, bool interrupted);
