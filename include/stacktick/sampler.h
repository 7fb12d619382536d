// Layer 4: samplers, which interrupt a thread and call back with its registers.
//
// They share one handler for SIGTRAP (SIGPROF under a debugger or ThreadSanitizer). It passes on
// signals that are not theirs, and the earlier handler is back once the last sampler stops.
// After fork(), the child's samplers are stopped.
#ifndef STACKTICK_SAMPLER_H
#define STACKTICK_SAMPLER_H

#include <stacktick/stack.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stacktick_sampler stacktick_sampler;

typedef struct stacktick_tick {
  stacktick_registers registers;
  uint64_t weight_ns; // the CPU time that this tick stands for; 0 from stacktick_sampler_sample_now
  bool in_kernel;     // that time was spent in a system call or fault made at these registers
} stacktick_tick;

typedef struct stacktick_sampler_options {
  size_t struct_size; // sizeof(stacktick_sampler_options)
  // Runs in a signal handler on the sampled thread, unless that thread's VM state is idle.
  void (*sample_stack)(void *context, const stacktick_tick *tick);
  void *context;
  int thread_id;        // the kernel's id of a thread in this process; 0 for the calling thread
  uint64_t interval_ns; // mean CPU time between ticks; 0 for no clock but the embedder's own
} stacktick_sampler_options;

// Any thread may make these calls, but no signal handler. A thread may have several samplers.
STACKTICK_API stacktick_error stacktick_sampler_create(const stacktick_sampler_options *options,
                                                       stacktick_sampler **sampler);
STACKTICK_API stacktick_error stacktick_sampler_start(stacktick_sampler *sampler);
// Once this returns, the callback is not running and will not run again.
STACKTICK_API void stacktick_sampler_stop(stacktick_sampler *sampler);
// Stops it first.
STACKTICK_API void stacktick_sampler_destroy(stacktick_sampler *sampler);

// Asks a started sampler for one tick, and does not wait for it. Requests that arrive together
// give one tick. Like any signal, it can make a call that waits fail with EINTR.
STACKTICK_API stacktick_error stacktick_sampler_sample_now(stacktick_sampler *sampler);

// A stack that the embedder took by its own means, such as by asking a VM from another thread.
typedef struct stacktick_polled_sample {
  size_t struct_size; // sizeof(stacktick_polled_sample)
  uint32_t track;     // samples with one number form a thread of their own in the profile
  const char *track_name;
  uint64_t time_ns;   // from stacktick_now()
  uint64_t weight_ns; // elapsed time, which stays out of a profile's CPU totals
  const stacktick_frame *frames;
  stacktick_sample_info info;
} stacktick_polled_sample;

// Adds it to the running profiles. Any thread may call it.
STACKTICK_API stacktick_error stacktick_add_polled_sample(const stacktick_polled_sample *sample);

#ifdef __cplusplus
}
#endif
#endif
