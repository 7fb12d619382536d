// Puts Lua's frames where its interpreter has one on the machine stack.
//
// Each run of the interpreter leaves a record in its caller's frame. So nothing needs undoing when
// an error or a yield jumps over it, and coroutines need no care of their own.
#include "inside.h"
#include "machine.h"
#include "profiling.h"

typedef struct run {
  const coroutine *owner;
  const call *floor; // the call under those that this run executes
  bool resumed;      // the calls from the floor down have no machine frames any more
} run;

static intptr_t run_offset; // from the frame pointer of the function below to its record
extern const char __start_lua_run[], __stop_lua_run[];

void __real_luaV_execute(const coroutine *owner, const call *first);
void __wrap_luaV_execute(const coroutine *owner, const call *first);

__attribute__((section("lua_run"))) void __wrap_luaV_execute(const coroutine *owner,
                                                             const call *first) {
  const call *fresh = first;
  while (!(fresh->status & CALL_IS_FRESH) && fresh->previous->previous)
    fresh = fresh->previous;
  volatile run record = {owner, fresh->previous,
                         first->saved_pc != prototype_of(first->function)->code};
  run_offset = (intptr_t)&record - (intptr_t)__builtin_frame_address(0);
  stacktick_state outer = stacktick_state_enter(lua_thread, STACKTICK_STATE_RUNNING);
  __real_luaV_execute(owner, first);
  stacktick_state_leave(lua_thread, outer);
}

static bool begins_run(uintptr_t pc) {
  return pc >= (uintptr_t)__start_lua_run && pc < (uintptr_t)__stop_lua_run;
}

// Kept in the walk's scratch space.
typedef struct progress {
  const ucontext_t *interrupted;
  const coroutine *owner;
  const call *next;
} progress;

// Lua may be halfway through changing anything, so the walker follows no pointer by itself.
#define READ(pointer, copy)                                                                        \
  stacktick_read(walk->reader, (uintptr_t)(pointer), &(copy), sizeof(copy))

static bool is_within(const prototype *function, uintptr_t pc) {
  return pc - (uintptr_t)function->code <= function->code_count * sizeof(instruction);
}

// Where the innermost call is, or 0 if it is only just starting or ending. The interpreter saves
// its position now and then, but always has it in a register.
static uintptr_t executing_pc(stacktick_walk *walk, const progress *state, const call *top,
                              const call *floor) {
  call below;
  value slot;
  closure callee;
  prototype function;
  if (!READ(top->previous, below) || (below.status & CALL_IS_C && top->previous != floor) ||
      !READ(top->function, slot) || !READ(slot.object, callee) ||
      !READ(callee.function, function) || !is_within(&function, (uintptr_t)top->saved_pc))
    return 0;
  uintptr_t pc = (uintptr_t)top->saved_pc;
  for (int i = LASTING_REGISTERS; state->interrupted && i--;)
    if (is_within(&function, lasting_register(state->interrupted, i)))
      pc = lasting_register(state->interrupted, i);
  return pc == (uintptr_t)function.code ? pc + 1 : pc;
}

static void push_calls(stacktick_walk *walk, progress *state, const run *record) {
  bool innermost = state->owner != record->owner;
  if (innermost && !READ(&record->owner->current, state->next))
    return;
  state->owner = record->owner;
  const call *end = record->resumed ? NULL : record->floor;
  for (call each; state->next != end && READ(state->next, each); innermost = false) {
    state->next = each.previous;
    if (each.status & CALL_IS_C)
      continue; // it has a machine frame
    uintptr_t pc =
        innermost ? executing_pc(walk, state, &each, record->floor) : (uintptr_t)each.saved_pc;
    if (pc && !stacktick_walk_push(walk, stacktick_frame_make(STACKTICK_FRAME_BYTECODE, pc - 1)))
      return;
  }
}

static stacktick_visit visit(void *context, stacktick_walk *walk) {
  (void)context;
  progress *state = (progress *)walk->scratch;
  if (!state->interrupted)
    state->interrupted = walk->frame.ucontext;
  if (!begins_run(walk->frame.pc))
    return begins_run(walk->caller.pc) ? STACKTICK_VISIT_REPLACE : STACKTICK_VISIT_KEEP;
  run record;
  if (!walk->interrupted && READ(walk->frame.fp + run_offset, record))
    push_calls(walk, state, &record);
  return STACKTICK_VISIT_REPLACE;
}

const stacktick_walker lua_walker = {.visit = visit};
