// Names the Dart frames of a stack, and steps over them. Signal-safe.
#include "dart/walker.h"

#include "dart/describe.h"
#include "dart/machine.h"

// The VM's own stubs lie just before a snapshot's instructions, after its data.
enum { AOT_STUBS_SIZE = 1 << 16, JIT_CODE_BODY = 120, SAMPLES_WORTH_A_NOTE = 250 };

typedef struct __attribute__((may_alias)) progress {
  st_dart_table table;
  bool after_dart; // the last frame visited was Dart's
} progress;

// A port is random. Its last digits are those of the isolate's id in the VM's service, and are the
// same whether a thread is sampled from inside or from outside.
enum { INSTANCE_NUMBERS = 1000000000 };

static bool begin(void *context, stacktick_walk *walk) {
  st_dart *dart = context;
  uintptr_t group, isolate, port;
  // JIT frames can be read without knowing whose they are.
  if (!st_dart_get(dart, walk->reader, walk->thread_pointer, dart->current_group, &group))
    return !dart->precompiled;
  if (!group)
    return false;
  walk->state = STACKTICK_STATE_OTHER; // collecting or compiling for the whole group
  if (st_dart_get(dart, walk->reader, walk->thread_pointer, dart->current_isolate, &isolate) &&
      isolate && st_dart_get(dart, walk->reader, walk->thread_pointer, dart->main_port, &port)) {
    walk->state = STACKTICK_STATE_RUNNING;
    walk->instance = port % INSTANCE_NUMBERS;
  }
  return !dart->precompiled || st_dart_find_table((st_dart_heap){dart, walk->reader}, group,
                                                  &((progress *)walk->scratch)->table);
}

// Stubs matter where they take time, not as links between a function and the VM.
static void push_stub(st_dart_heap heap, stacktick_walk *walk) {
  uint64_t key = st_mix(0, STACKTICK_LANGUAGE_DART);
  if (walk->interrupted && !st_dart_push_known(walk, key))
    st_dart_push_new(heap, walk, key, (st_dart_code){0}, 0);
}

static st_dart_code code_of_frame(st_dart_heap heap, uintptr_t fp, uintptr_t address) {
  return st_dart_code_holding(heap, st_peek(heap.reader, fp - sizeof fp), address);
}

// A Code object holds the addresses of its parts and the time when it was compiled.
static uint64_t jit_key(st_dart_heap heap, st_dart_object code, uintptr_t address) {
  uint64_t key = address;
  st_mix_memory(heap.reader, code - 1 + ST_DART_CODE_INSTRUCTIONS, JIT_CODE_BODY, &key);
  return key;
}

static stacktick_visit visit_jit(st_dart_heap heap, stacktick_walk *walk, st_dart_frame frame,
                                 uintptr_t address) {
  uintptr_t fp = walk->frame.fp;
  // Most frames are calls that were checked when they were described.
  st_dart_object own =
      walk->interrupted || frame.calls_native ? 0 : st_peek(heap.reader, fp - sizeof fp);
  if (own & 1 && st_dart_push_known(walk, jit_key(heap, own, address))) {
    st_dart_step(heap, walk, (st_dart_frame){.code = {own}, .linked = true});
    return STACKTICK_VISIT_REPLACE;
  }

  if (walk->frame.sp < fp)
    frame.code = code_of_frame(heap, fp, address);
  frame.linked = frame.code.object;
  if (!frame.code.object && walk->interrupted)
    frame.code = st_dart_code_holding(heap, st_dart_code_register(&walk->frame), address);
  if (!frame.code.object) // under a frame that it made to call C
    frame.code = code_of_frame(heap, st_peek(heap.reader, fp), address);
  if (frame.code.object)
    st_dart_remember_code(heap, frame.code, address);
  else if (walk->interrupted)
    frame.code = st_dart_recall_code(heap, address);
  if (!st_dart_step(heap, walk, frame))
    return STACKTICK_VISIT_REPLACE;

  if (st_dart_class_id(heap, st_dart_field(heap, frame.code.object, ST_DART_CODE_OWNER)) >
          ST_DART_FUNCTION ||
      !frame.code.object) {
    push_stub(heap, walk);
    return STACKTICK_VISIT_REPLACE;
  }
  uint64_t key = jit_key(heap, frame.code.object, address);
  if (!st_dart_push_known(walk, key))
    st_dart_push_new(heap, walk, key, frame.code, address);
  return STACKTICK_VISIT_REPLACE;
}

static stacktick_visit visit_aot(st_dart_heap heap, stacktick_walk *walk, st_dart_frame frame,
                                 uintptr_t address) {
  const st_dart_table *table = &((progress *)walk->scratch)->table;
  bool in_table = address >= table->start && address < table->end;
  if (in_table && (walk->interrupted || frame.calls_native))
    frame.code = st_dart_code_in_table(heap, table, address);
  if (!st_dart_step(heap, walk, frame))
    return STACKTICK_VISIT_REPLACE;
  if (!in_table) {
    push_stub(heap, walk);
    return STACKTICK_VISIT_REPLACE;
  }
  if (walk->interrupted && heap.dart->has_lines &&
      __atomic_add_fetch(&heap.dart->unplaced_samples, 1, __ATOMIC_RELAXED) == SAMPLES_WORTH_A_NOTE)
    heap.dart->target->note(
        heap.dart->target,
        "Dart: compiled programs keep lines and inlined functions only for their calls. "
        "For self time by line, record `dart run`.");

  uint64_t key = st_mix(st_mix(table->start, table->end), address * 2 + walk->interrupted);
  if (st_dart_push_known(walk, key))
    return STACKTICK_VISIT_REPLACE;
  if (!frame.code.start)
    frame.code = st_dart_code_in_table(heap, table, address);
  if (!frame.code.object)
    return STACKTICK_VISIT_KEEP; // the snapshot's ELF symbols may name it
  st_dart_push_new(heap, walk, key, frame.code, address);
  return STACKTICK_VISIT_REPLACE;
}

static stacktick_visit visit(void *context, stacktick_walk *walk) {
  st_dart_heap heap = {context, walk->reader};
  progress *so_far = (progress *)walk->scratch;
  uintptr_t address = walk->frame.pc - !walk->interrupted;
  st_dart_frame frame = {.calls_native = !walk->interrupted && !so_far->after_dart};
  so_far->after_dart = !walk->in_module || (address + AOT_STUBS_SIZE >= so_far->table.start &&
                                            address < so_far->table.end);
  if (!so_far->after_dart)
    return STACKTICK_VISIT_KEEP;
  return (heap.dart->precompiled ? visit_aot : visit_jit)(heap, walk, frame, address);
}

stacktick_walker st_dart_walker(st_dart *dart) {
  return (stacktick_walker){.context = dart, .begin = begin, .visit = visit};
}
