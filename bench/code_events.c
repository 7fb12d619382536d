// Times code events with a profile running and a million live functions: for the thread that sends
// them, and until the recorder has taken them all in. Fails if any is lost or misnamed.
#include <stacktick/profiler.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { FUNCTIONS = 1000000, SIZE = 256, STRIDE = 618033 }; // the stride shares no factor with 10
static const uintptr_t from_space = 1ULL << 40, to_space = 1ULL << 41;

static stacktick_vm *vm;
static stacktick_profiler *profiler;

static void add(uintptr_t index) {
  static const stacktick_position lines[] = {{0, 1}, {32, 2}, {64, 3}, {128, 4}};
  char name[] = "function_000000";
  for (uintptr_t digit = sizeof name - 2, rest = index; rest; rest /= 10)
    name[digit--] += rest % 10;
  stacktick_code code = {
      sizeof code,        from_space + index * SIZE, SIZE, {name, "program.js", 1},
      .positions = lines, .position_count = 4};
  stacktick_code_added(vm, &code);
}

static void move(uintptr_t index) {
  stacktick_code_moved(vm, from_space + index * SIZE, to_space + index * SIZE);
}

static void drop(uintptr_t index) { stacktick_code_removed(vm, to_space + index * SIZE); }

static double cpu_ns(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static void check(uintptr_t space, const char *wanted) {
  stacktick_frame frame = stacktick_frame_make(STACKTICK_FRAME_BYTECODE, space + 123456 * SIZE);
  stacktick_polled_sample sample = {sizeof sample, .time_ns = stacktick_now(), .weight_ns = 1,
                                    .frames = &frame, .info.frame_count = 1};
  while (stacktick_add_polled_sample(&sample))
    continue;
  stacktick_profile *profile;
  if (stacktick_profiler_get(profiler, NULL, &profile, NULL))
    exit(1);
  const stacktick_stack *stack =
      &profile->stacks[profile->samples[profile->sample_count - 1].stack];
  const char *name = profile->functions[profile->locations[stack->location].function].name;
  if (profile->lost[STACKTICK_LOST_CODE_EVENTS] || strcmp(name, wanted) != 0) {
    fprintf(stderr, "%zu events were lost, and %s is named %s\n",
            (size_t)profile->lost[STACKTICK_LOST_CODE_EVENTS], wanted, name);
    exit(1);
  }
  stacktick_profile_destroy(profile);
}

static void measure(const char *label, void (*send)(uintptr_t), uintptr_t stride, uintptr_t space,
                    const char *wanted) {
  double start = cpu_ns(CLOCK_MONOTONIC), all = cpu_ns(CLOCK_PROCESS_CPUTIME_ID);
  double sender = cpu_ns(CLOCK_THREAD_CPUTIME_ID);
  for (uintptr_t i = 0; i < FUNCTIONS; i++)
    send(i * stride % FUNCTIONS);
  sender = cpu_ns(CLOCK_THREAD_CPUTIME_ID) - sender;
  check(space, wanted);
  printf("%-8s %-10s %10.0f %12.0f %11.0f\n", label, stride == 1 ? "rising" : "scattered",
         sender / FUNCTIONS, (cpu_ns(CLOCK_PROCESS_CPUTIME_ID) - all - sender) / FUNCTIONS,
         (cpu_ns(CLOCK_MONOTONIC) - start) / FUNCTIONS);
}

int main(void) {
  if (stacktick_vm_create(&(stacktick_vm_options){sizeof(stacktick_vm_options)}, &vm) ||
      stacktick_profiler_create(NULL, &profiler, NULL) || stacktick_profiler_pause(profiler) ||
      stacktick_profiler_start(profiler, NULL, NULL))
    return 1;
  puts("event    addresses  sender CPU recorder CPU  end to end   (ns for one event)");
  for (uintptr_t stride = 1; stride <= STRIDE; stride += STRIDE - 1) {
    measure("added", add, stride, from_space, "function_123456");
    measure("moved", move, stride, to_space, "function_123456");
    measure("removed", drop, stride, to_space, "[unknown]");
  }
  stacktick_profiler_destroy(profiler);
  stacktick_vm_destroy(vm);
  return 0;
}
