#include "support/embedding.h"

#include <string.h>
#include <unistd.h>

#include "capture/clock.h"
#include "core/timespec.h"
#include "record/thread.h"

uint64_t thread_cpu_ns(void) { return st_cpu_ns_of(pthread_self()); }

static uint64_t burn_by(uint64_t (*now)(void), uint64_t ns) {
  uint64_t start = now(), spent;
  while ((spent = now() - start) < ns)
    for (int i = 0; i < 50000; i++)
      __asm__ volatile("");
  return spent;
}

void burn(uint64_t ns) { burn_by(thread_cpu_ns, ns); }

extern void __tsan_init(void) __attribute__((weak));

bool samples_on_ticks(void) {
  static _Atomic enum { UNKNOWN, YES, NO } answer;
  if (answer == UNKNOWN) {
    int event = __tsan_init ? -1 : st_clock_probe_event();
    answer = event < 0 ? YES : NO;
    if (event >= 0)
      close(event);
  }
  return answer == YES;
}

static uint64_t thread_ticks_ns(void) {
  enum { TICKS_OF_THIS_THREAD = -4 }; // the kernel's encoding of a CPU clock
  struct timespec time;
  clock_gettime(TICKS_OF_THIS_THREAD, &time);
  return st_nanoseconds(time);
}

uint64_t burn_sampled(uint64_t ns) {
  return burn_by(samples_on_ticks() ? thread_ticks_ns : thread_cpu_ns, ns);
}

pthread_t spawn(void *(*run)(void *), void *argument) {
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, run, argument), 0);
  return thread;
}

stacktick_sampler *started_sampler(void (*callback)(void *, const stacktick_tick *), void *context,
                                   int thread_id, uint64_t interval_ns) {
  stacktick_sampler_options options = {sizeof options, callback, context, thread_id, interval_ns};
  stacktick_sampler *sampler;
  assert_ok(stacktick_sampler_create(&options, &sampler));
  assert_ok(stacktick_sampler_start(sampler));
  return sampler;
}

void count_tick(void *count, const stacktick_tick *tick) {
  (void)tick;
  ++*(_Atomic int *)count;
}

stacktick_vm *plain_vm(void) {
  stacktick_vm *vm;
  assert_ok(stacktick_vm_create(&(stacktick_vm_options){sizeof(stacktick_vm_options)}, &vm));
  return vm;
}

stacktick_profiler *started_profiler(stacktick_profiler_options options, bool paused) {
  options.struct_size = sizeof options;
  stacktick_profiler *profiler;
  assert_ok(stacktick_profiler_create(&options, &profiler, NULL));
  if (paused)
    assert_ok(stacktick_profiler_pause(profiler));
  assert_ok(stacktick_profiler_start(profiler, NULL, NULL));
  return profiler;
}

stacktick_profile *stop_profile(stacktick_profiler *profiler, const char *name) {
  stacktick_profile *profile;
  stacktick_failure failure;
  if (stacktick_profiler_stop(profiler, name, &profile, &failure))
    fail_msg("%s", failure.message);
  return profile;
}

stacktick_error add_code(stacktick_vm *vm, uintptr_t start, size_t length, const char *name,
                         uint64_t since) {
  stacktick_code code = {sizeof code,   start, length, {name}, STACKTICK_LANGUAGE_OTHER,
                         .since = since};
  return stacktick_code_added(vm, &code);
}

stacktick_error add_sample(uintptr_t address, uint64_t label) {
  stacktick_frame frame = stacktick_frame_make(STACKTICK_FRAME_BYTECODE, address);
  stacktick_polled_sample sample = {sizeof sample, .time_ns = stacktick_now(), .weight_ns = label,
                                    .frames = &frame, .info.frame_count = 1};
  return stacktick_add_polled_sample(&sample);
}

const stacktick_location *innermost(const stacktick_profile *profile, size_t sample) {
  return &profile->locations[profile->stacks[profile->samples[sample].stack].location];
}

const char *innermost_name(const stacktick_profile *profile, size_t sample) {
  return profile->functions[innermost(profile, sample)->function].name;
}

static bool holds(const stacktick_profile *profile, uint32_t stack, const char *name) {
  for (; stack != STACKTICK_NO_INDEX; stack = profile->stacks[stack].caller) {
    uint32_t function = profile->locations[profile->stacks[stack].location].function;
    if (strcmp(profile->functions[function].name, name) == 0)
      return true;
  }
  return false;
}

uint64_t time_in(const stacktick_profile *profile, const char *name) {
  uint64_t sum = 0;
  for (size_t i = 0; i < profile->sample_count; i++)
    sum += holds(profile, profile->samples[i].stack, name) ? profile->samples[i].weight_ns : 0;
  return sum;
}
