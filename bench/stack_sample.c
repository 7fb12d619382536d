// Times stacktick_sample_stack() beside its peers, through distinct functions that have no frame
// pointer. "Cold" is after 8 MiB of other memory has gone through the caches, as between samples.
#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <stacktick/vm.h>
#include <stdio.h>
#include <stdlib.h>

enum { LIMIT = 256, ROUNDS = 301, HOT_CALLS = 200, OTHER_MEMORY = 8 << 20 };

static int (*glibc_backtrace)(void **addresses, int limit);

static int by_stacktick(void **addresses, int limit) {
  stacktick_sample_info info;
  stacktick_sample_stack(NULL, (stacktick_frame *)addresses, limit, &info);
  return (int)info.frame_count - 1; // without this function
}

static int by_nothing(void **addresses, int limit) { return addresses ? 0 : limit; }

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void disturb_caches(void) {
  static volatile char memory[OTHER_MEMORY];
  for (size_t i = 0; i < sizeof memory; i += 64)
    memory[i]++;
}

static int frames_found;

// The median, in nanoseconds.
__attribute__((noinline)) static double time_walk(int (*walk)(void **, int), bool cold) {
  static void *addresses[LIMIT];
  static double times[ROUNDS];
  int calls = cold ? 1 : HOT_CALLS;
  for (int round = 0; round < ROUNDS; round++) {
    if (cold)
      disturb_caches();
    stacktick_now();
    uint64_t start = stacktick_now();
    for (int i = 0; i < calls; i++)
      frames_found = walk(addresses, LIMIT);
    times[round] = (double)(stacktick_now() - start) / calls;
  }
  qsort(times, ROUNDS, sizeof times[0], compare);
  return times[ROUNDS / 2];
}

__attribute__((noinline)) static void compare_walks(void) {
  int (*const walks[])(void **, int) = {by_stacktick, unw_backtrace, glibc_backtrace};
  for (int cold = 0; cold < 2; cold++) {
    double overhead = time_walk(by_nothing, cold), times[3];
    int depth = 0;
    for (int i = 0; i < 3; i++) {
      times[i] = time_walk(walks[i], cold) - overhead;
      if (i > 0 && frames_found != depth) {
        fprintf(stderr, "one walk found %d frames, and another %d\n", depth, frames_found);
        exit(1);
      }
      depth = frames_found;
    }
    printf("%5d  %-6s %9.0f %13.0f %9.0f %6.2f\n", depth, cold ? "cold" : "hot", times[0], times[1],
           times[2], times[0] / (times[1] < times[2] ? times[1] : times[2]));
  }
}

// level_00 to level_99 each call the next, until `remaining` runs out.
static void (*const levels[100])(int remaining);

#define TEN(each, tens)                                                                            \
  each(tens, 0) each(tens, 1) each(tens, 2) each(tens, 3) each(tens, 4) each(tens, 5)              \
      each(tens, 6) each(tens, 7) each(tens, 8) each(tens, 9)
#define HUNDRED(each)                                                                              \
  TEN(each, 0)                                                                                     \
  TEN(each, 1)                                                                                     \
  TEN(each, 2)                                                                                     \
  TEN(each, 3) TEN(each, 4) TEN(each, 5) TEN(each, 6) TEN(each, 7) TEN(each, 8) TEN(each, 9)
#define DEFINE_LEVEL(tens, ones)                                                                   \
  __attribute__((noinline)) static void level_##tens##ones(int remaining) {                        \
    char locals[8 + 16 * (ones)];                                                                  \
    remaining > 1 ? levels[(10 * (tens) + (ones) + 1) % 100](remaining - 1) : compare_walks();     \
    __asm__ volatile("" : : "r"(locals));                                                          \
  }
#define NAME_LEVEL(tens, ones) level_##tens##ones,

HUNDRED(DEFINE_LEVEL)
static void (*const levels[100])(int remaining) = {HUNDRED(NAME_LEVEL)};

static void time_idle_costs(stacktick_thread *thread, stacktick_vm *vm) {
  enum { CALLS = 20000000 };
  uint64_t start = stacktick_now();
  for (int i = 0; i < CALLS; i++)
    stacktick_state_leave(thread, stacktick_state_enter(thread, STACKTICK_STATE_EXTERNAL));
  uint64_t middle = stacktick_now();
  for (uintptr_t i = 0; i < CALLS; i++)
    stacktick_code_moved(vm, i, i + 1);
  printf("\nentering and leaving a state: %.2f ns\na code event with profiling off: %.2f ns\n",
         (double)(middle - start) / CALLS, (double)(stacktick_now() - middle) / CALLS);
}

int main(void) {
  // libunwind has a backtrace() too.
  glibc_backtrace = (int (*)(void **, int))dlsym(dlopen("libc.so.6", RTLD_NOW), "backtrace");
  stacktick_thread *thread;
  stacktick_vm *vm;
  if (!glibc_backtrace || stacktick_thread_attach(&thread) != STACKTICK_OK ||
      stacktick_vm_create(&(stacktick_vm_options){sizeof(stacktick_vm_options)}, &vm) !=
          STACKTICK_OK)
    return 1;

  enum { OTHER_FRAMES = 6 }; // time_walk, compare_walks, main, and three before main
  puts("depth  caches stacktick unw_backtrace backtrace  ratio   (ns for one walk)");
  levels[0](10 - OTHER_FRAMES);
  levels[0](100 - OTHER_FRAMES);
  time_idle_costs(thread, vm);
  stacktick_vm_destroy(vm);
  return 0;
}
