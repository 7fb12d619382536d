// The signal handler, and the table in which it finds samplers without a lock.
#pragma once

#include <signal.h>
#include <stacktick/sampler.h>

#include "capture/clock.h"
#include "capture/published.h"

// A signal's value is a mark, a sampler's index, its generation and the clock's source.
enum { ST_SAMPLERS_PER_CHUNK = 256, ST_SAMPLER_CHUNKS = 256, ST_GENERATION_BITS = 16 };

// How a sampler whose callback is slow has been held back.
typedef struct st_pace {
  bool slow;                    // the last call took long, if only because it was preempted
  uint64_t cost_ns, end_cpu_ns; // of the last call, if it really did
} st_pace;

// Samplers are reused but never freed, since a late signal may still name one.
struct stacktick_sampler {
  st_published started; // points to the sampler itself
  _Atomic uint32_t generation;
  _Atomic bool requested;
  uint32_t index;
  stacktick_sampler_options options;
  st_clock clock;
  st_pace pace;
  stacktick_sampler *next_free;
};

extern stacktick_sampler *_Atomic st_sampler_chunks[ST_SAMPLER_CHUNKS];

// The number of samplers whose `requested` is set.
extern _Atomic int st_requested_samples;

// Gets each signal that is not a sampler's.
extern void (*_Atomic st_foreign_signal)(int number, siginfo_t *info, void *ucontext);

// Counts the thread's ticks.
extern __attribute__((tls_model("initial-exec"))) _Thread_local volatile unsigned st_ticks_taken;

uint64_t st_sampler_cookie(const stacktick_sampler *sampler);

void st_dispatch_signal(int number, siginfo_t *info, void *ucontext);

// Stop and restart the clock of a started sampler, on its thread and with signals blocked.
void st_sampler_suspend(stacktick_sampler *sampler);
void st_sampler_resume(stacktick_sampler *sampler);
