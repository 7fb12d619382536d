#include "unwind/walk_state.h"

enum { MAX_STACK_SWITCHES = 4096 };

// A caller that is not further up the stack is on another one, or part of a cycle. Cycles are
// found as Brent did: by a landmark that moves on after 1, 2, 4... switches.
static bool may_switch_to(st_walk_state *walk, const st_position *caller) {
  const st_position *frame = &walk->position;
  const stacktick_registers *next = &caller->registers;
  if ((st_same_frame(next, &frame->registers) && frame->interrupted == caller->interrupted) ||
      (walk->switches && st_same_frame(next, &walk->landmark)) ||
      ++walk->switches > MAX_STACK_SWITCHES)
    return false;
  if ((walk->switches & (walk->switches - 1)) == 0)
    walk->landmark = *next;
  return true;
}

st_step st_walk_move(st_walk_state *walk, const st_position *caller, bool by_table) {
  const stacktick_registers *next = &caller->registers;
  if (!caller->interrupted && !st_could_be_code(next->pc))
    return next->pc ? STACKTICK_END_BAD_FRAME : STACKTICK_END_ROOT;
  if (next->sp <= walk->position.registers.sp && !may_switch_to(walk, caller))
    return STACKTICK_END_BAD_FRAME;
  walk->position = *caller;
  if (!by_table)
    st_stepper_restart(&walk->stepper, caller);
  return ST_STEPPED;
}

st_rule st_walk_refine(st_walk_state *walk, st_rule rule) {
  return rule == ST_RULE_UNKNOWN &&
                 st_code_planted_at(walk->stepper.reader, walk->position.registers.pc) ==
                     ST_PLANTED_SIGNAL_RETURN
             ? ST_RULE_SIGNAL_RETURN
             : rule;
}

// With a link register, a frame record may lie anywhere in its frame, so following one gives only
// a lower bound for the caller's sp. The caller's own record gives the rest.
static void settle_sp(st_rule rule, stacktick_registers *frame) {
  if (st_rule_kind(rule) != ST_RULE_FROM_SP || !st_rule_to_fp(rule))
    return;
  uintptr_t sp = frame->fp + st_rule_to_fp(rule) + st_rule_to_return(rule) - st_rule_size(rule);
  frame->sp = ST_MAX(frame->sp, sp);
}

st_step st_walk_step(st_walk_state *walk, st_rule rule, st_position *caller) {
  st_stepper *stepper = &walk->stepper;
  *caller = walk->position;
  switch (st_rule_kind(rule)) {
  case ST_RULE_ROOT:
  case ST_RULE_CONTEXT_START:
    return STACKTICK_END_ROOT;
  case ST_RULE_SIGNAL_RETURN:
    return st_step_over_signal(stepper, caller);
  case ST_RULE_COMPLEX:
    return st_step_by_row(stepper, caller);
  case ST_RULE_FROM_SP:
  case ST_RULE_FROM_FP:
    if (ST_HAS_LINK_REGISTER && caller->chained)
      settle_sp(rule, &caller->registers);
    caller->interrupted = caller->chained = false;
    return st_rule_apply(rule, stepper->reader, &caller->registers) ? ST_STEPPED
                                                                    : STACKTICK_END_UNREADABLE;
  default:
    return st_step_by_code(stepper, caller);
  }
}

// The hot loop. It emits frames for as long as they are ordinary: their rule is one of offsets, and
// leads up the stack within the reader's direct window. Returns the rule of the first that is not.
// Each frame waits on two loads, its address and its rule; all else is kept off that path.
static st_rule run_ordinary_frames(st_walk_state *walk) {
  st_stepper *stepper = &walk->stepper;
  stacktick_registers *frame = &walk->position.registers;
  st_rule rule = st_walk_rule(walk);
  if (walk->position.chained || frame->sp < stepper->reader->start ||
      frame->sp > stepper->reader->end)
    return rule;
  // A lookup may move the window, but what was in it stays readable.
  const uintptr_t top = stepper->reader->end, offset = stepper->reader->offset;
  uintptr_t pc = frame->pc, sp = frame->sp, fp = frame->fp;
  stacktick_frame *out = walk->frames + walk->count, *const end = walk->frames + walk->limit;
  stacktick_frame current = stacktick_frame_make(
      walk->position.interrupted ? STACKTICK_FRAME_PC : STACKTICK_FRAME_RETURN, pc);
  while (out < end) {
    uintptr_t next_sp = sp + st_rule_size(rule);
    if (ST_UNLIKELY(st_rule_kind(rule) != ST_RULE_FROM_SP)) {
      if (st_rule_kind(rule) != ST_RULE_FROM_FP || fp < sp || fp > top)
        break;
      next_sp = fp + st_rule_size(rule);
    }
    uintptr_t to_return = st_rule_to_return(rule), to_fp = st_rule_to_fp(rule);
    if (ST_UNLIKELY(next_sp > top || next_sp - sp < to_return + to_fp || !to_return))
      break;
    uintptr_t next_pc = st_strip_signature(st_load_word(offset - to_return + next_sp));
    if (ST_UNLIKELY(!st_could_be_code(next_pc)))
      break;
    if (to_fp)
      fp = st_load_word(offset - to_return - to_fp + next_sp);
    sp = next_sp;
    stacktick_frame next = (uint64_t)STACKTICK_FRAME_RETURN << 56 | next_pc;
    if (next != current)
      rule = st_stepper_rule(stepper, next_pc, false);
    *out++ = current;
    current = next;
    pc = next_pc;
  }
  walk->count = out - walk->frames;
  if (sp != frame->sp)
    walk->position = (st_position){{pc, sp, fp}};
  return rule;
}

st_step st_walk_natively(st_walk_state *walk) {
  for (;;) {
    st_rule rule = st_walk_refine(walk, run_ordinary_frames(walk));
    if (!st_walk_emit_position(walk, rule))
      return STACKTICK_END_LIMIT;
    if (rule == ST_RULE_ROOT)
      return STACKTICK_END_ROOT;
    st_position caller;
    st_step result = st_walk_step(walk, rule, &caller);
    if (result == ST_STEPPED)
      result = st_walk_move(walk, &caller, st_rule_has_table(rule));
    if (result != ST_STEPPED)
      return result;
  }
}

void st_walk(const st_walk_request *request, stacktick_frame *frames, size_t limit,
             stacktick_sample_info *info) {
  stacktick_frame nowhere;
  st_walk_state walk; // not zeroed as a whole: most walks touch little of it
  walk.frames = limit ? frames : &nowhere;
  walk.limit = ST_MIN(limit, UINT32_MAX);
  walk.count = walk.switches = 0;
  walk.overflowed = false;
  walk.describer = request->describer;
  walk.position = (st_position){request->registers, !request->from_call};
  st_stepper_init(&walk.stepper, request->space, request->reader, &walk.position);

  st_step result = ST_STEPPED;
  if (request->skip_first) {
    st_position caller;
    result = st_walk_step(&walk, st_walk_rule(&walk), &caller);
    walk.position = caller;
  }
  if (result == ST_STEPPED)
    result = request->walker_count ? st_walk_with_walkers(&walk, request, info)
                                   : st_walk_natively(&walk);
  if (request->last)
    *request->last = walk.position.registers;
  info->frame_count = walk.count;
  info->end = walk.overflowed ? STACKTICK_END_LIMIT : result;
}
