// The walk that VMs' walkers take part in.
#include <stacktick/sized.h>

#include "unwind/walk_state.h"

// Ends a walk in which walkers replace frame after frame with nothing.
enum { MAX_SILENT_STEPS = 1 << 20 };

// One machine frame, as walkers are shown it and as they leave it.
typedef struct visit {
  st_rule rule;
  st_step result;
  st_position caller;
  stacktick_caller_source source;
  bool replaced, stopped;
} visit;

typedef struct member {
  const st_walker_binding *binding;
  stacktick_walk view;
} member;

typedef struct party {
  stacktick_sample_info *info;
  stacktick_state initial_state;
  const st_walker_binding *decider; // the first walker to set the state; it alone may change it
  size_t count;
  member members[ST_MAX_WALKERS];
} party;

// A VM does so much between two samples that each rule would be a cache miss of its own.
static void prefetch_rules(const st_walk_state *walk) {
  st_trail *trail = walk->trail;
  if (!trail)
    return;
  for (size_t i = 0; i < trail->cache_set_count; i++)
    __builtin_prefetch(walk->stepper.cache->sets[trail->cache_sets[i]]);
  trail->cache_set_count = 0;
}

static st_rule find_rule(st_walk_state *walk) {
  st_stepper *stepper = &walk->stepper;
  uintptr_t pc = walk->position.registers.pc;
  // Generated code is never in the cache.
  if (pc >= stepper->memo.start && pc < stepper->memo.end)
    return st_stepper_look_up(stepper, pc, walk->position.interrupted);
  st_trail *trail = walk->trail;
  if (trail && trail->cache_set_count < ST_COUNT(trail->cache_sets))
    trail->cache_sets[trail->cache_set_count++] =
        st_rule_cache_index(st_stepper_key(stepper, pc), false);
  return st_walk_rule(walk);
}

static void prepare(st_walk_state *walk, visit *next) {
  next->rule = find_rule(walk);
  // There, the kernel leaves a frame record under a signal handler, which would pass for a caller.
  if (ST_HAS_LINK_REGISTER && !walk->position.chained && !walk->position.interrupted)
    next->rule = st_walk_refine(walk, next->rule);
  if (st_rule_has_table(next->rule)) {
    next->result = st_walk_step(walk, next->rule, &next->caller);
    next->source = STACKTICK_CALLER_TABLE;
  } else {
    next->caller = walk->position;
    next->result = st_step_by_frame_pointer(&walk->stepper, &next->caller);
    next->source = STACKTICK_CALLER_FRAME_POINTER;
  }
  if (next->result != ST_STEPPED)
    next->source =
        next->result == STACKTICK_END_ROOT ? STACKTICK_CALLER_NONE : STACKTICK_CALLER_UNKNOWN;
  next->replaced = next->stopped = false;
}

static void show(stacktick_walk *view, const st_position *position, const visit *next) {
  view->frame = position->registers;
  view->interrupted = position->interrupted;
  view->in_module = next->rule != ST_RULE_UNKNOWN;
  view->caller = next->caller.registers;
  view->caller_source = next->source;
}

static void take_caller(const stacktick_walk *view, visit *next) {
  stacktick_caller_source source = view->caller_source;
  if (source == STACKTICK_CALLER_NONE) {
    next->result = STACKTICK_END_ROOT;
  } else if (source == STACKTICK_CALLER_UNKNOWN) {
    next->stopped |= source != next->source;
  } else if (source != next->source || !st_same_frame(&view->caller, &next->caller.registers)) {
    next->caller = (st_position){view->caller, view->caller.ucontext != NULL, true};
    next->caller.registers.pc = st_strip_signature(view->caller.pc);
    next->caller.chained = !next->caller.interrupted;
    next->result = ST_STEPPED;
    source = STACKTICK_CALLER_WALKER;
  }
  next->source = source;
}

static void take_state(party *walkers, const member *walker) {
  const stacktick_walk *view = &walker->view;
  if (walkers->decider ? walkers->decider != walker->binding
                       : view->state == walkers->initial_state && !view->instance)
    return;
  walkers->decider = walker->binding;
  walkers->info->state = view->state;
  walkers->info->vm = view->instance ? view->instance : walker->binding->vm;
}

static void gather(party *walkers, st_walk_state *walk, const st_walk_request *request,
                   const visit *first) {
  for (size_t i = 0; i < ST_MIN(request->walker_count, ST_MAX_WALKERS); i++) {
    member *joining = &walkers->members[walkers->count];
    joining->binding = &request->walkers[i];
    joining->view = (stacktick_walk){.reader = request->reader,
                                     .thread_id = request->thread_id,
                                     .thread_pointer = request->thread_pointer,
                                     .thread_data = joining->binding->thread_data,
                                     .state = walkers->initial_state,
                                     .output = walk};
    show(&joining->view, &walk->position, first);
    const stacktick_walker *walker = joining->binding->walker;
    walkers->count += !walker->begin || walker->begin(walker->context, &joining->view);
    take_state(walkers, joining);
  }
}

static void consult(party *walkers, const st_position *position, visit *next) {
  for (size_t i = 0; i < walkers->count && !next->replaced && !next->stopped; i++) {
    member *visitor = &walkers->members[i];
    const stacktick_walker *walker = visitor->binding->walker;
    show(&visitor->view, position, next);
    stacktick_visit verdict = walker->visit(walker->context, &visitor->view);
    next->replaced = verdict == STACKTICK_VISIT_REPLACE;
    next->stopped = verdict == STACKTICK_VISIT_STOP;
    take_caller(&visitor->view, next);
    take_state(walkers, visitor);
  }
}

// Walkers are shown an unchecked frame pointer step, since checking means reading code. A frame
// that none of them claimed gets the care that it would have had without them.
static bool needs_second_look(const st_walk_state *walk, const visit *next, bool claimed) {
  if (next->stopped || st_rule_has_table(next->rule))
    return false;
  return next->source == STACKTICK_CALLER_UNKNOWN ||
         (next->source == STACKTICK_CALLER_FRAME_POINTER && next->rule == ST_RULE_NO_TABLE &&
          !claimed && !walk->position.chained);
}

static st_step visit_frames(party *walkers, st_walk_state *walk, visit *next) {
  for (size_t silent = 0;; prepare(walk, next)) {
    size_t count_before = walk->count;
    consult(walkers, &walk->position, next);
    if (needs_second_look(walk, next, next->replaced || walk->count != count_before)) {
      next->rule = st_walk_refine(walk, next->rule);
      next->result = st_walk_step(walk, next->rule, &next->caller);
    }
    if (!next->replaced)
      st_walk_emit_position(walk, next->rule);
    silent += walk->count == count_before;
    if (walk->overflowed)
      return STACKTICK_END_LIMIT;
    if (next->stopped || silent > MAX_SILENT_STEPS)
      return STACKTICK_END_WALKER;
    st_step result = next->result;
    if (result == ST_STEPPED)
      result = st_walk_move(walk, &next->caller, next->source == STACKTICK_CALLER_TABLE);
    if (result != ST_STEPPED)
      return result;
  }
}

st_step st_walk_with_walkers(st_walk_state *walk, const st_walk_request *request,
                             stacktick_sample_info *info) {
  party walkers;
  walkers.info = info;
  walkers.initial_state = info->state;
  walkers.decider = NULL;
  walkers.count = 0;
  visit next;
  prefetch_rules(walk);
  prepare(walk, &next);
  gather(&walkers, walk, request, &next);
  if (!walkers.count)
    return st_walk_natively(walk);

  st_step result = visit_frames(&walkers, walk, &next);
  for (member *leaving = walkers.members; leaving < walkers.members + walkers.count; leaving++) {
    const stacktick_walker *walker = leaving->binding->walker;
    if (walker->finish)
      walker->finish(walker->context, &leaving->view);
    take_state(&walkers, leaving);
  }
  return result;
}

bool stacktick_walk_push(stacktick_walk *walk, stacktick_frame frame) {
  stacktick_frame_kind kind = stacktick_frame_kind_of(frame);
  // The space must meet the module of every machine address in a sample.
  if (kind == STACKTICK_FRAME_PC || kind == STACKTICK_FRAME_RETURN)
    st_stepper_rule(&walk->output->stepper, stacktick_frame_address(frame),
                    kind == STACKTICK_FRAME_PC);
  return st_walk_emit(walk->output, frame);
}

bool stacktick_walk_knows(stacktick_walk *walk, uintptr_t start, uint64_t fingerprint) {
  st_describer *describer = walk->output->describer;
  return !describer || describer->knows(describer, start, fingerprint);
}

uint64_t stacktick_walk_era(stacktick_walk *walk) {
  st_describer *describer = walk->output->describer;
  return describer ? describer->era(describer) : 0;
}

void stacktick_walk_describe(stacktick_walk *walk, const stacktick_code *code,
                             uint64_t fingerprint) {
  st_describer *describer = walk->output->describer;
  stacktick_code own;
  if (describer && stacktick_sized_copy(&own, sizeof own, code) == STACKTICK_OK)
    describer->describe(describer, &own, fingerprint);
}

void stacktick_walk_name_thread(stacktick_walk *walk, const char *name) {
  st_describer *describer = walk->output->describer;
  if (describer && describer->name_thread)
    describer->name_thread(describer, walk->thread_id, name);
}

bool stacktick_walk_source_map(stacktick_walk *walk, const char *file, const char *piece,
                               bool first) {
  st_describer *describer = walk->output->describer;
  return !describer || !describer->source_map ||
         describer->source_map(describer, file, piece, first);
}
