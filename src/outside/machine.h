// What the outside sampler asks of an architecture. Each one's folder defines it.
#pragma once

#include <stacktick/walker.h>
#include <sys/user.h>
#include <ucontext.h>

// The registers that a perf sample is to hold.
extern const uint64_t st_sampled_registers;

void st_context_from_sample(ucontext_t *context, const uint64_t *values);

// Whether a tracer can see enough to restart a call that its stop has interrupted.
extern const bool st_stops_are_harmless;

void st_context_from_stop(ucontext_t *context, const struct user_regs_struct *registers);

// The system call that a stopped thread is leaving, or -1, and its result.
long st_stopped_call(const struct user_regs_struct *registers, long *result);
void st_set_call_result(struct user_regs_struct *registers, long result);

extern const struct st_call_instruction {
  uint8_t bytes[4];
  size_t size;
} st_call_instruction;

// Makes a stopped thread go on with execve(), by the call instruction at `code`.
void st_aim_at_execve(struct user_regs_struct *registers, uintptr_t code, uintptr_t path,
                      uintptr_t arguments, uintptr_t environment);

// How far fp lies above sp once the function that starts at `function` has built its frame, before
// `pc`. Returns false if its code does not say.
bool st_frame_pointer_offset(stacktick_reader *reader, uintptr_t function, uintptr_t pc,
                             uintptr_t *offset);
