// A JIT whose collector moves code: tiny_jit && stacktick report jit.profile
//
// Three functions keep trading places, and the profile still gives them 60, 30 and 10%. Their code
// keeps a frame pointer, so this VM needs no walker.
#include <stacktick/profiler.h>
#include <sys/mman.h>

#include "machine.h"

enum { FUNCTIONS = 3, SLOTS = FUNCTIONS + 1, SLOT_SIZE = 64, ROUNDS = 150 };

typedef struct function {
  const char *name;
  uint32_t turns;
  char *code; // NULL until it is compiled
  size_t length;
} function;

static function functions[FUNCTIONS] = {
    {"large", 12000000}, {"medium", 6000000}, {"small", 2000000}};
static char *free_slot;
static stacktick_vm *vm;
static stacktick_thread *thread;

static void report(const function *compiled) {
  const stacktick_position lines[] = {{0, 1}, {LOOP_OFFSET, 2}, {CALL_OFFSET, 3}};
  stacktick_code_added(vm, &(stacktick_code){.struct_size = sizeof(stacktick_code),
                                             .start = (uintptr_t)compiled->code,
                                             .length = compiled->length,
                                             .origin = {compiled->name, "program.tiny", 1},
                                             .language = STACKTICK_LANGUAGE_OTHER,
                                             .tier = STACKTICK_TIER_BASELINE,
                                             .positions = lines,
                                             .position_count = 3});
}

// A profile that starts later needs the code that exists by then.
static void list_code(void *context, stacktick_vm *listed) {
  (void)context, (void)listed;
  for (function *each = functions; each < functions + FUNCTIONS; each++)
    if (each->code)
      report(each);
}

static void compile(function *source) {
  stacktick_state outer = stacktick_state_enter(thread, STACKTICK_STATE_COMPILING);
  source->code = free_slot;
  source->length = emit_function(source->code, source->turns);
  __builtin___clear_cache(source->code, source->code + source->length);
  free_slot += SLOT_SIZE;
  report(source);
  stacktick_state_leave(thread, outer);
}

// Each function moves to where another has just been.
static void collect(void) {
  stacktick_state outer = stacktick_state_enter(thread, STACKTICK_STATE_COLLECTING);
  for (function *each = functions; each < functions + FUNCTIONS; each++) {
    char *from = each->code;
    each->code = memcpy(free_slot, from, each->length);
    __builtin___clear_cache(each->code, each->code + each->length);
    stacktick_code_moved(vm, (uintptr_t)from, (uintptr_t)each->code);
    free_slot = from;
  }
  stacktick_state_leave(thread, outer);
}

// The runtime's own work, called from generated code.
static void call_out(void) {
  stacktick_state outer = stacktick_state_enter(thread, STACKTICK_STATE_EXTERNAL);
  for (volatile int i = 0; i < 20000; i++)
    continue;
  stacktick_state_leave(thread, outer);
}

static void run(void) {
  for (int round = 0; round < ROUNDS; round++) {
    for (function *each = functions; each < functions + FUNCTIONS; each++)
      ((void (*)(void (*)(void)))each->code)(call_out);
    collect();
  }
}

int main(void) {
  free_slot = mmap(NULL, SLOTS * SLOT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  stacktick_vm_options options = {.struct_size = sizeof options, .list_code = list_code};
  if (free_slot == MAP_FAILED || stacktick_vm_create(&options, &vm) ||
      stacktick_thread_attach(&thread))
    return fputs("cannot set up the VM\n", stderr), 1;
  stacktick_thread outer = stacktick_vm_enter(thread, vm, NULL);
  for (function *each = functions; each < functions + FUNCTIONS; each++)
    compile(each);

  stacktick_profiler *profiler;
  stacktick_failure failure;
  if (stacktick_profiler_create(NULL, &profiler, &failure) ||
      stacktick_profiler_start(profiler, "jit", &failure))
    return fprintf(stderr, "%s\n", failure.message), 1;
  run();
  if (stacktick_profiler_save(profiler, "jit", "jit.profile", &failure))
    return fprintf(stderr, "%s\n", failure.message), 1;
  stacktick_profiler_destroy(profiler);
  stacktick_vm_leave(thread, outer);
  stacktick_vm_destroy(vm);
}
