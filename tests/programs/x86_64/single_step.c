// Walks the stack at every instruction of a scenario, and checks it against the calls that it saw
// being made. Prints: the instructions run, the stacks that were cut short, and the wrong ones.
#include <dlfcn.h>
#include <math.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "../../support/walking.h"
#include "unwind/loader.h"

enum { MAX_DEPTH = 256, TRAP_FLAG = 0x100 };

static struct { uintptr_t slot, address; } calls[MAX_DEPTH];
static size_t depth;
static uintptr_t last_pc, last_sp;
static long steps, cut, wrong;
static bool checks_calls; // not where code leaves its frames other than by returning
static size_t outer_depth;

static void follow_calls(uintptr_t pc, uintptr_t sp) {
  while (depth && calls[depth - 1].slot < sp)
    depth--;
  uintptr_t top = *(uintptr_t *)sp;
  if (sp == last_sp - 8 && top - last_pc <= 8 && pc != top && depth < MAX_DEPTH) {
    calls[depth].slot = sp;
    calls[depth++].address = top;
  }
  last_pc = pc;
  last_sp = sp;
}

static void report(const char *fault, uintptr_t pc, size_t frame_count) {
  st_self_reader reader;
  st_self_reader_init(&reader, 0, 0);
  st_loaded loaded = {0};
  st_loader_find(&reader, pc, &loaded);
  fprintf(stderr, "%s at %s+%lx after %zu frames\n", fault, loaded.name ? (char *)loaded.name : "",
          pc - loaded.bias, frame_count);
}

static void on_step(int number, siginfo_t *details, void *context) {
  (void)number, (void)details;
  const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  stacktick_frame frames[MAX_DEPTH];
  stacktick_sample_info info = walk_context(context, frames, MAX_DEPTH);
  bool right = true, whole = info.end == STACKTICK_END_ROOT;
  if (checks_calls) {
    follow_calls(registers[REG_RIP], registers[REG_RSP]);
    right = !whole || info.frame_count == depth + outer_depth;
    for (size_t i = 0; i < depth && i + 1 < info.frame_count; i++)
      right &= stacktick_frame_address(frames[i + 1]) == calls[depth - 1 - i].address;
  }
  steps++;
  cut += !whole;
  wrong += !right;
  if (!whole || !right)
    report(right ? "cut" : "wrong", registers[REG_RIP], info.frame_count);
}

static void toggle_stepping(int number, siginfo_t *details, void *context) {
  (void)number, (void)details;
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  registers[REG_EFL] ^= TRAP_FLAG;
  last_pc = registers[REG_RIP] += 2;
  last_sp = registers[REG_RSP];
}

// An invalid instruction, so that no call is in progress when stepping begins or ends.
#define TOGGLE_STEPPING() __asm__ volatile("ud2" ::: "memory")

static volatile double number = 12345.678;
static const char *library_path;

static int compare(const void *a, const void *b) { return strcmp(a, b); }

// The PLT and lazy binding, the vDSO, and libc's assembly.
static void use_libc(void) {
  char texts[8][32];
  for (int i = 0; i < 8; i++)
    snprintf(texts[i], sizeof texts[i], "%f", pow(number, i) * sin(number * i));
  qsort(texts, 8, sizeof texts[0], compare);
  number += strtod(texts[3], NULL);
  clock_gettime(CLOCK_MONOTONIC, &(struct timespec){0});
}

// The library's _init, _fini and the compiler's stubs have no tables.
static void use_library(void) {
  void *library = dlopen(library_path, RTLD_LAZY);
  if (!library)
    exit(2);
  ((void (*)(void))dlsym(library, "run"))();
  dlclose(library);
}

static void jump(void) {
  static jmp_buf target;
  if (!setjmp(target))
    longjmp(target, 1);
}

static int do_nothing(void *unused) { return unused != NULL; }

// The child begins in mid-function, on a new stack, with its parent's registers and trap flag.
static void start_by_clone(void) {
  static _Alignas(16) char stack[1 << 16];
  waitpid(clone(do_nothing, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL), NULL, 0);
}

static void start_by_vfork(void) {
  pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is under test
  if (child == 0)
    _exit(0);
  waitpid(child, NULL, 0);
}

int main(int count, char **arguments) {
  static const struct {
    const char *name;
    void (*run)(void);
    bool checks_calls;
  } scenarios[] = {{"libc", use_libc, true},
                   {"library", use_library, true},
                   {"longjmp", jump},
                   {"vfork", start_by_vfork},
                   {"clone", start_by_clone}};
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
  sigaction(SIGILL, &(struct sigaction){.sa_sigaction = toggle_stepping, .sa_flags = SA_SIGINFO},
            NULL);
  stacktick_frame frames[16];
  outer_depth = walk_here((st_walk_request){0}, frames, 16).frame_count;
  library_path = arguments[count - 1];
  for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof scenarios[0]; i++) {
    if (strcmp(arguments[1], scenarios[i].name) != 0)
      continue;
    checks_calls = scenarios[i].checks_calls;
    TOGGLE_STEPPING();
    scenarios[i].run();
    TOGGLE_STEPPING();
  }
  printf("%ld %ld %ld\n", steps, cut, wrong);
  return 0;
}
