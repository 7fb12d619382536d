// What the plain walk shares with the walk that walkers take part in.
#pragma once

#include "unwind/stepper.h"
#include "unwind/trail.h"
#include "unwind/walk.h"

typedef struct stacktick_walk_output {
  stacktick_frame *frames;
  size_t count, limit;
  bool overflowed;
  st_describer *describer;
  st_trail *trail;
  st_position position; // the next machine frame, not yet emitted
  size_t switches;      // steps that did not move up the stack
  stacktick_registers landmark;
  st_stepper stepper;
} st_walk_state;

static inline bool st_walk_emit(st_walk_state *walk, stacktick_frame frame) {
  if (walk->count == walk->limit) {
    walk->overflowed = true;
    return false;
  }
  walk->frames[walk->count++] = frame;
  return true;
}

static inline bool st_walk_emit_position(st_walk_state *walk, st_rule rule) {
  bool exact =
      walk->position.interrupted || rule == ST_RULE_SIGNAL_RETURN || rule == ST_RULE_CONTEXT_START;
  return st_walk_emit(walk,
                      stacktick_frame_make(exact ? STACKTICK_FRAME_PC : STACKTICK_FRAME_RETURN,
                                           walk->position.registers.pc));
}

static inline st_rule st_walk_rule(st_walk_state *walk) {
  return st_stepper_rule(&walk->stepper, walk->position.registers.pc, walk->position.interrupted);
}

static inline bool st_rule_has_table(st_rule rule) {
  return rule != ST_RULE_UNKNOWN && rule != ST_RULE_NO_TABLE;
}

static inline bool st_same_frame(const stacktick_registers *a, const stacktick_registers *b) {
  return a->pc == b->pc && a->sp == b->sp && a->fp == b->fp;
}

// Finds a signal trampoline that lies outside every module, at the price of reading code.
st_rule st_walk_refine(st_walk_state *walk, st_rule rule);

// Finds the caller of the walk's position, by its rule.
st_step st_walk_step(st_walk_state *walk, st_rule rule, st_position *caller);

// Moves on to `caller`, unless it cannot be one.
st_step st_walk_move(st_walk_state *walk, const st_position *caller, bool by_table);

// Each of these walks from the position to the end.
st_step st_walk_natively(st_walk_state *walk);
st_step st_walk_with_walkers(st_walk_state *walk, const st_walk_request *request,
                             stacktick_sample_info *info);
