// What the tests of the libraries' public calls share.
#pragma once

#include <pthread.h>
#include <stacktick/profiler.h>

#include "core/macros.h"
#include "support/test.h"

#define assert_ok(call) assert_int_equal(call, STACKTICK_OK)

uint64_t thread_cpu_ns(void);

// Takes this much of the thread's CPU time, nearly all in user mode.
void burn(uint64_t ns);

// Whether samplers have only the kernel's ticks here: under qemu or ThreadSanitizer, or without
// perf events. On a busy machine, ticks can stray far from a thread's CPU time.
bool samples_on_ticks(void);

// Like burn(), but by the measure that samples follow. Returns how much it took by that measure.
uint64_t burn_sampled(uint64_t ns);

// Asserts that samples weigh `ns`, within `percent`. Ticks, which are few and under emulation slow,
// can only be held to a factor of four.
#define assert_weighs(weight_ns, ns, percent)                                                      \
  assert_in_range(weight_ns, samples_on_ticks() ? (ns) / 4 : (ns) / 100 * (100 - (percent)),       \
                  samples_on_ticks() ? (ns)*4 : (ns) / 100 * (100 + (percent)))

// Burns until the condition holds, and fails the test if that takes absurdly long.
#define BURN_UNTIL(condition)                                                                      \
  do {                                                                                             \
    uint64_t limit_ns = thread_cpu_ns() + 20 * ST_SECOND;                                          \
    while (!(condition)) {                                                                         \
      assert_true(thread_cpu_ns() < limit_ns);                                                     \
      burn(100 * ST_MICROSECOND);                                                                  \
    }                                                                                              \
  } while (0)

pthread_t spawn(void *(*run)(void *), void *argument);

stacktick_sampler *started_sampler(void (*callback)(void *, const stacktick_tick *), void *context,
                                   int thread_id, uint64_t interval_ns);

// A callback whose context is an _Atomic int.
void count_tick(void *count, const stacktick_tick *tick);

stacktick_vm *plain_vm(void);

// With `paused` it takes no samples by itself, so a test can supply them all.
stacktick_profiler *started_profiler(stacktick_profiler_options options, bool paused);
stacktick_profile *stop_profile(stacktick_profiler *profiler, const char *name);

stacktick_error add_code(stacktick_vm *vm, uintptr_t start, size_t length, const char *name,
                         uint64_t since);

// Adds a sample with one frame, taken now. `label` is its weight.
stacktick_error add_sample(uintptr_t address, uint64_t label);

const stacktick_location *innermost(const stacktick_profile *profile, size_t sample);
const char *innermost_name(const stacktick_profile *profile, size_t sample);

// The weight of the samples that have a function of this name in their stacks.
uint64_t time_in(const stacktick_profile *profile, const char *name);
