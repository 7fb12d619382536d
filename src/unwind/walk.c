#include "unwind/walk.h"

#include "unwind/stepper.h"

// Bounds on steps that do not move up the stack, and on steps that add no frame.
enum { MAX_STACK_SWITCHES = 4096, MAX_SILENT_STEPS = 1 << 16 };

typedef struct stacktick_walk_output {
  stacktick_frame *frames;
  size_t count, limit;
  bool overflowed;
  st_describer *describer;
  st_stepper stepper;
  bool chained; // a frame pointer or a walker led to the current frame
  size_t switches;
  stacktick_registers landmark;
} walk_state;

static bool emit(walk_state *walk, stacktick_frame frame) {
  if (walk->count == walk->limit) {
    walk->overflowed = true;
    return false;
  }
  walk->frames[walk->count++] = frame;
  return true;
}

static stacktick_frame frame_at(const st_position *position, st_rule rule) {
  bool exact =
      position->interrupted || rule == ST_RULE_SIGNAL_RETURN || rule == ST_RULE_CONTEXT_START;
  return stacktick_frame_make(exact ? STACKTICK_FRAME_PC : STACKTICK_FRAME_RETURN,
                              position->registers.pc);
}

static bool same_frame(const stacktick_registers *a, const stacktick_registers *b) {
  return a->pc == b->pc && a->sp == b->sp && a->fp == b->fp;
}

// A caller that is not further up the stack is on another one, or part of a cycle. Cycles are
// found as Brent did: by a landmark that moves on after 1, 2, 4... switches.
static st_step check_caller(walk_state *walk, const st_position *frame, const st_position *caller) {
  const stacktick_registers *next = &caller->registers;
  if (!caller->interrupted && !st_could_be_code(next->pc))
    return next->pc ? STACKTICK_END_BAD_FRAME : STACKTICK_END_ROOT;
  if (next->sp > frame->registers.sp)
    return ST_STEPPED;
  if ((same_frame(next, &frame->registers) && frame->interrupted == caller->interrupted) ||
      (walk->switches && same_frame(next, &walk->landmark)) ||
      ++walk->switches > MAX_STACK_SWITCHES)
    return STACKTICK_END_BAD_FRAME;
  if ((walk->switches & (walk->switches - 1)) == 0)
    walk->landmark = *next;
  return ST_STEPPED;
}

static bool has_table(st_rule rule) { return rule != ST_RULE_UNKNOWN && rule != ST_RULE_NO_TABLE; }

// A signal trampoline may lie outside every module. Asking reads code, so it is not done first.
static st_rule refine(walk_state *walk, st_rule rule, uintptr_t pc) {
  return rule == ST_RULE_UNKNOWN &&
                 st_code_planted_at(walk->stepper.reader, pc) == ST_PLANTED_SIGNAL_RETURN
             ? ST_RULE_SIGNAL_RETURN
             : rule;
}

static st_step step(walk_state *walk, st_rule rule, st_position *position) {
  st_stepper *stepper = &walk->stepper;
  switch (st_rule_kind(rule)) {
  case ST_RULE_ROOT:
  case ST_RULE_CONTEXT_START:
    return STACKTICK_END_ROOT;
  case ST_RULE_SIGNAL_RETURN:
    return st_step_over_signal(stepper, position);
  case ST_RULE_COMPLEX:
    return st_step_by_row(stepper, position);
  case ST_RULE_FROM_SP:
  case ST_RULE_FROM_FP:
    position->interrupted = false;
    return st_rule_apply(rule, stepper->reader, &position->registers) ? ST_STEPPED
                                                                      : STACKTICK_END_UNREADABLE;
  default:
    return st_step_by_code(stepper, position, walk->chained);
  }
}

static st_step move_to(walk_state *walk, st_position *position, const st_position *caller,
                       bool by_table) {
  st_step result = check_caller(walk, position, caller);
  *position = *caller;
  walk->chained = !by_table;
  if (!by_table)
    st_stepper_restart(&walk->stepper, caller);
  return result;
}

// The hot loop: emits frames for as long as they are ordinary, and leaves `position` at the first
// that is not, unemitted.
static void run_ordinary_frames(walk_state *walk, st_position *position) {
  stacktick_registers frame = position->registers;
  stacktick_frame *out = walk->frames + walk->count, *end = walk->frames + walk->limit;
  stacktick_reader *reader = walk->stepper.reader;
  st_rule rule = st_stepper_rule(&walk->stepper, frame.pc, false);
  while (out < end && st_rule_is_offsets(rule)) {
    stacktick_registers caller = frame;
    if (ST_UNLIKELY(!st_rule_apply(rule, reader, &caller) || caller.sp <= frame.sp ||
                    !st_could_be_code(caller.pc)))
      break;
    *out++ = stacktick_frame_make(STACKTICK_FRAME_RETURN, frame.pc);
    if (caller.pc != frame.pc)
      rule = st_stepper_rule(&walk->stepper, caller.pc, false);
    frame = caller;
  }
  if (out != walk->frames + walk->count)
    walk->chained = false;
  walk->count = out - walk->frames;
  position->registers = frame;
}

static st_rule rule_at(walk_state *walk, const st_position *position) {
  return st_stepper_rule(&walk->stepper, position->registers.pc, position->interrupted);
}

static st_step walk_natively(walk_state *walk, st_position *position) {
  for (st_step result = ST_STEPPED;;) {
    if (!position->interrupted && !walk->chained)
      run_ordinary_frames(walk, position);
    st_rule rule = refine(walk, rule_at(walk, position), position->registers.pc);
    if (!emit(walk, frame_at(position, rule)))
      return STACKTICK_END_LIMIT;
    st_position caller = *position;
    if ((result = step(walk, rule, &caller)) != ST_STEPPED ||
        (result = move_to(walk, position, &caller, has_table(rule))) != ST_STEPPED)
      return result;
  }
}

// One machine frame, as walkers are shown it and as they leave it.
typedef struct visit {
  st_rule rule;
  st_step result;
  st_position caller;
  stacktick_caller_source source;
  bool replaced, stopped;
} visit;

typedef struct walker_view {
  const st_walker_binding *binding;
  stacktick_walk walk;
} walker_view;

typedef struct audience {
  stacktick_sample_info *info;
  size_t count;
  walker_view views[ST_MAX_WALKERS];
} audience;

static visit prepare_visit(walk_state *walk, const st_position *position) {
  visit next = {.rule = rule_at(walk, position), .caller = *position};
  if (ST_HAS_LINK_REGISTER && !walk->chained && !position->interrupted)
    next.rule = refine(walk, next.rule, position->registers.pc);
  bool by_table = has_table(next.rule);
  next.result = by_table ? step(walk, next.rule, &next.caller)
                         : st_step_by_frame_pointer(&walk->stepper, &next.caller);
  if (next.result == ST_STEPPED)
    next.source = by_table ? STACKTICK_CALLER_TABLE : STACKTICK_CALLER_FRAME_POINTER;
  else if (next.result == STACKTICK_END_ROOT)
    next.source = STACKTICK_CALLER_NONE;
  return next;
}

static void show(stacktick_walk *view, const st_position *position, const visit *next) {
  view->frame = position->registers;
  view->interrupted = position->interrupted;
  view->in_module = next->rule != ST_RULE_UNKNOWN;
  view->caller = next->caller.registers;
  view->caller_source = next->source;
}

static void take_caller(const stacktick_walk *view, visit *next) {
  if (view->caller_source == next->source && same_frame(&view->caller, &next->caller.registers))
    return;
  next->caller = (st_position){view->caller, view->caller.ucontext != NULL};
  next->caller.registers.pc = st_strip_signature(view->caller.pc);
  next->source = STACKTICK_CALLER_WALKER;
  next->result = ST_STEPPED;
  if (view->caller_source == STACKTICK_CALLER_NONE ||
      view->caller_source == STACKTICK_CALLER_UNKNOWN) {
    next->source = view->caller_source;
    next->stopped |= next->source == STACKTICK_CALLER_UNKNOWN;
    next->result = STACKTICK_END_ROOT;
  }
}

// Once a walker has set the state, it alone may change it again.
static void take_state(audience *walkers, const walker_view *view, stacktick_state before,
                       const walker_view **decider) {
  if (*decider ? *decider != view : view->walk.state == before && !view->walk.instance)
    return;
  *decider = view;
  walkers->info->state = view->walk.state;
  walkers->info->vm = view->walk.instance ? view->walk.instance : view->binding->vm;
}

static st_step walk_with_walkers(walk_state *walk, const st_walk_request *request,
                                 st_position *position, stacktick_sample_info *info) {
  audience walkers;
  walkers.info = info;
  walkers.count = 0;
  const stacktick_state initial = info->state;
  const walker_view *decider = NULL;
  visit next = prepare_visit(walk, position);
  for (size_t i = 0; i < ST_MIN(request->walker_count, ST_MAX_WALKERS); i++) {
    const st_walker_binding *binding = &request->walkers[i];
    walker_view *view = &walkers.views[i];
    view->binding = binding;
    view->walk = (stacktick_walk){.reader = request->reader,
                                  .thread_id = request->thread_id,
                                  .thread_pointer = request->thread_pointer,
                                  .thread_data = binding->thread_data,
                                  .state = initial,
                                  .output = walk};
    show(&view->walk, position, &next);
    const stacktick_walker *walker = binding->walker;
    bool joins = !walker->begin || walker->begin(walker->context, &view->walk);
    take_state(&walkers, view, initial, &decider);
    if (joins)
      walkers.count = i + 1;
    else
      view->binding = NULL;
  }
  if (!walkers.count) {
    st_stepper_restart(&walk->stepper, position);
    return walk_natively(walk, position);
  }

  st_step result;
  for (size_t silent = 0;; next = prepare_visit(walk, position)) {
    size_t count_before = walk->count;
    for (walker_view *view = walkers.views; view < walkers.views + walkers.count; view++) {
      if (!view->binding || next.replaced || next.stopped)
        continue;
      const stacktick_walker *walker = view->binding->walker;
      show(&view->walk, position, &next);
      stacktick_visit verdict = walker->visit(walker->context, &view->walk);
      next.replaced = verdict == STACKTICK_VISIT_REPLACE;
      next.stopped = verdict == STACKTICK_VISIT_STOP;
      take_caller(&view->walk, &next);
      take_state(&walkers, view, initial, &decider);
    }
    // A frame without a table that no walker claimed gets the care that it would get without them.
    bool unclaimed = !next.replaced && walk->count == count_before && !walk->chained &&
                     next.source == STACKTICK_CALLER_FRAME_POINTER && next.rule == ST_RULE_NO_TABLE;
    if (!next.stopped && !has_table(next.rule) &&
        (unclaimed || next.source == STACKTICK_CALLER_UNKNOWN)) {
      next.rule = refine(walk, next.rule, position->registers.pc);
      next.caller = *position;
      next.result = step(walk, next.rule, &next.caller);
    }
    if (!next.replaced)
      emit(walk, frame_at(position, next.rule));
    silent += walk->count == count_before;
    result = next.stopped || silent > MAX_SILENT_STEPS ? STACKTICK_END_WALKER : next.result;
    if (result == ST_STEPPED)
      result = move_to(walk, position, &next.caller,
                       has_table(next.rule) && next.source != STACKTICK_CALLER_WALKER);
    if (result != ST_STEPPED || walk->overflowed)
      break;
  }

  for (walker_view *view = walkers.views; view < walkers.views + walkers.count; view++) {
    if (!view->binding || !view->binding->walker->finish)
      continue;
    view->binding->walker->finish(view->binding->walker->context, &view->walk);
    take_state(&walkers, view, initial, &decider);
  }
  return result;
}

void st_walk(const st_walk_request *request, stacktick_frame *frames, size_t limit,
             stacktick_sample_info *info) {
  st_position position = {request->registers, !request->from_call};
  stacktick_frame nowhere;
  walk_state walk;
  walk.frames = limit ? frames : &nowhere;
  walk.limit = ST_MIN(limit, PTRDIFF_MAX / sizeof *frames / 2);
  walk.count = walk.switches = 0;
  walk.overflowed = walk.chained = false;
  walk.describer = request->describer;
  st_stepper_init(&walk.stepper, request->space, request->reader, &position);

  st_step result = ST_STEPPED;
  if (request->skip_first)
    result = step(&walk, rule_at(&walk, &position), &position);
  if (result == ST_STEPPED)
    result = request->walker_count ? walk_with_walkers(&walk, request, &position, info)
                                   : walk_natively(&walk, &position);
  info->frame_count = walk.count;
  info->end = walk.overflowed ? STACKTICK_END_LIMIT : result;
}

bool stacktick_walk_push(stacktick_walk *walk, stacktick_frame frame) {
  stacktick_frame_kind kind = stacktick_frame_kind_of(frame);
  // The space must meet the module of every machine address in a sample.
  if (kind == STACKTICK_FRAME_PC || kind == STACKTICK_FRAME_RETURN)
    st_stepper_rule(&walk->output->stepper, stacktick_frame_address(frame),
                    kind == STACKTICK_FRAME_PC);
  return emit(walk->output, frame);
}

bool stacktick_walk_knows(stacktick_walk *walk, uintptr_t start, uint64_t fingerprint) {
  st_describer *describer = walk->output->describer;
  return !describer || describer->knows(describer, start, fingerprint);
}

void stacktick_walk_describe(stacktick_walk *walk, const stacktick_code *code,
                             uint64_t fingerprint) {
  st_describer *describer = walk->output->describer;
  if (describer)
    describer->describe(describer, code, fingerprint);
}
