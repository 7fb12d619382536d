#include "profile/activity.h"

#include <string.h>

#include "base/table.h"
#include "core/macros.h"
#include "profile/builder_state.h"
#include "profile/dispatch.h"

static const char v8_namespace[] = "v8::internal::";

// Where a VM enters an activity, by the start of a function's name.
typedef struct landmark {
  const char *start;
  stacktick_state state;
} landmark;

static const landmark dart_landmarks[] = {
    {"dart::Heap::Collect", STACKTICK_STATE_COLLECTING},
    {"dart::Scavenger", STACKTICK_STATE_COLLECTING},
    {"dart::ConcurrentMarkTask::", STACKTICK_STATE_COLLECTING},
    {"dart::ParallelMarkTask::", STACKTICK_STATE_COLLECTING},
    {"dart::ConcurrentSweeperTask::", STACKTICK_STATE_COLLECTING},
    {"dart::ParallelSweepTask::", STACKTICK_STATE_COLLECTING},
    {"dart::CompactorTask::", STACKTICK_STATE_COLLECTING},
    {"dart::Compiler::Compile", STACKTICK_STATE_COMPILING},
    {"dart::CompileFunctionHelper", STACKTICK_STATE_COMPILING},
};

// Within V8's namespace.
static const landmark v8_landmarks[] = {
    {"Heap::CollectGarbage", STACKTICK_STATE_COLLECTING},
    {"Heap::PerformGarbageCollection", STACKTICK_STATE_COLLECTING},
    {"IncrementalMarking", STACKTICK_STATE_COLLECTING},
    {"ConcurrentMarking", STACKTICK_STATE_COLLECTING},
    {"ScavengerCollector::", STACKTICK_STATE_COLLECTING},
    {"ScavengerJobTask::", STACKTICK_STATE_COLLECTING},
    {"MarkCompactCollector::", STACKTICK_STATE_COLLECTING},
    {"MinorMarkSweepCollector::", STACKTICK_STATE_COLLECTING},
    {"PageEvacuationJob::", STACKTICK_STATE_COLLECTING},
    {"PointersUpdatingJob::", STACKTICK_STATE_COLLECTING},
    {"Sweeper::", STACKTICK_STATE_COLLECTING},
    {"ArrayBufferSweeper::", STACKTICK_STATE_COLLECTING},
    {"MemoryAllocator::Unmapper::", STACKTICK_STATE_COLLECTING},
    {"Compiler::", STACKTICK_STATE_COMPILING},
    {"OptimizedCompilationJob::", STACKTICK_STATE_COMPILING},
    {"OptimizingCompile", STACKTICK_STATE_COMPILING},
    {"BackgroundCompileTask::", STACKTICK_STATE_COMPILING},
    {"compiler::", STACKTICK_STATE_COMPILING},
    {"maglev::", STACKTICK_STATE_COMPILING},
    {"baseline::Baseline", STACKTICK_STATE_COMPILING},
    {"baseline::Concurrent", STACKTICK_STATE_COMPILING},
    {"parsing::", STACKTICK_STATE_COMPILING},
    {"RegExpImpl::Compile", STACKTICK_STATE_COMPILING},
    {"wasm::WasmCompilationUnit::", STACKTICK_STATE_COMPILING},
    {"wasm::CompileLazy", STACKTICK_STATE_COMPILING},
};

// The functions that threads start with, and what newer versions call those threads.
static const struct {
  const char *function, *name;
} thread_roles[] = {
    {"worker", "libuv-worker"},
    {"PlatformWorkerThread", "V8Worker"},
    {"node::worker::Worker::Run", "WorkerThread"},
};

enum { ROLE_DEPTH = 5 };

static bool begins(const char *text, const char *start) {
  return *text == *start && strncmp(text, start, strlen(start)) == 0;
}

static stacktick_state state_at(const char *name, const landmark *landmarks, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (begins(name, landmarks[i].start))
      return landmarks[i].state;
  return STACKTICK_STATE_NONE;
}

// JavaScript that a collection or a compilation calls back into is running again.
static stacktick_state state_entered_by(const stacktick_function *function) {
  if (st_is_managed(function))
    return STACKTICK_STATE_RUNNING;
  if (begins(function->name, "dart::"))
    return state_at(function->name, dart_landmarks, ST_COUNT(dart_landmarks));
  if (!begins(function->name, v8_namespace))
    return STACKTICK_STATE_NONE;
  const char *name = function->name + strlen(v8_namespace);
  name += begins(name, "(anonymous namespace)::") ? strlen("(anonymous namespace)::") : 0;
  return state_at(name, v8_landmarks, ST_COUNT(v8_landmarks));
}

static uint8_t role_of(const stacktick_function *function) {
  const char *last = begins(function->name, "node::") ? strrchr(function->name, ':') : NULL;
  for (size_t i = 0; i < ST_COUNT(thread_roles); i++)
    if (!strcmp(function->name, thread_roles[i].function) ||
        (last && !strcmp(last + 1, thread_roles[i].function)))
      return strstr(function->module, "node") || begins(function->module, "libuv") ? i + 1 : 0;
  return 0;
}

typedef struct activity {
  uint8_t state;
  uint8_t role;  // 1 + an index into thread_roles, or 0
  uint8_t depth; // up to ROLE_DEPTH
} activity;

static void apply(st_builder *builder, const activity *stacks) {
  for (size_t i = 0; i < builder->samples.count; i++) {
    stacktick_sample *sample = &builder->samples.items[i];
    activity found = stacks[sample->stack];
    if (found.state == STACKTICK_STATE_COLLECTING || found.state == STACKTICK_STATE_COMPILING)
      sample->state = sample->flags & STACKTICK_SAMPLE_WAITING ? sample->state : found.state;
    stacktick_profile_thread *thread = &builder->threads.items[sample->thread];
    if (found.role && thread->name == builder->processes.items[thread->process].name)
      thread->name = st_builder_string(builder, thread_roles[found.role - 1].name);
  }
}

void st_builder_find_activity(st_builder *builder) {
  const stacktick_function *functions = builder->functions.items;
  size_t count = builder->functions.count;
  bool has_vm = false;
  for (size_t i = 0; i < count && !has_vm; i++)
    has_vm = begins(functions[i].name, "v8::") || begins(functions[i].name, "node::") ||
             begins(functions[i].name, "dart::");
  activity *entered =
      has_vm ? st_table(count + builder->stacks.nodes.count, sizeof *entered) : NULL;
  if (!has_vm || !st_builder_has_memory(builder, entered)) {
    free(entered);
    return;
  }
  for (size_t i = 0; i < count; i++)
    entered[i] = (activity){state_entered_by(&functions[i]), role_of(&functions[i])};

  activity *stacks = entered + count;
  for (size_t i = 0; i < builder->stacks.nodes.count; i++) {
    const stacktick_stack *stack = &builder->stacks.nodes.items[i];
    activity own = entered[builder->locations.items[stack->location].function];
    stacks[i] = stack->caller == STACKTICK_NO_INDEX ? (activity){0} : stacks[stack->caller];
    stacks[i].state = own.state ? own.state : stacks[i].state;
    if (stacks[i].depth < ROLE_DEPTH) {
      stacks[i].depth++;
      stacks[i].role = own.role ? own.role : stacks[i].role;
    }
  }
  apply(builder, stacks);
  free(entered);
}
