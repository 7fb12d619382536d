// Finds one frame's caller, by whatever means the frame allows.
#pragma once

#include "unwind/row.h"
#include "unwind/space.h"

typedef struct st_position {
  stacktick_registers registers;
  bool interrupted; // pc is an executing instruction, not a return address
  bool chained;     // a frame pointer or a walker led here
} st_position;

// Field by field: the wide loads of a struct's copy would stall on the stores that just filled it.
static inline void st_position_set(st_position *position, const stacktick_registers *from,
                                   bool interrupted, bool chained) {
  *position =
      (st_position){{from->pc, from->sp, from->fp, from->lr, from->ucontext}, interrupted, chained};
}

// What one walk knows. The modules that it has met are taken to stay until it ends.
typedef struct st_stepper {
  st_space *space;
  st_rule_cache *cache; // the space's
  stacktick_reader *reader;

  // Addresses in this window are cached under themselves plus `key_offset`.
  uintptr_t window_start, window_size, key_offset;

  size_t modules_met;
  st_unwind_module modules[4];
  st_address_range memo;

  // Most steps follow pc, sp and fp alone. For the few that need another register, `tracked` is
  // brought up from `origin`: the last frame that no table led to.
  st_position origin;
  bool tracking, tracked_interrupted;
  st_machine_state tracked;
} st_stepper;

// A step's result: the caller was found, or else this is an stacktick_walk_end.
enum { ST_STEPPED = STACKTICK_END_COUNT };
typedef int st_step;

static inline void st_stepper_restart(st_stepper *stepper, const st_position *origin) {
  st_position_set(&stepper->origin, &origin->registers, origin->interrupted, origin->chained);
  stepper->tracking = false;
}

static inline void st_stepper_init(st_stepper *stepper, st_space *space, stacktick_reader *reader,
                                   const st_position *origin) {
  stepper->space = space;
  stepper->cache = space->cache;
  stepper->reader = reader;
  stepper->window_start = stepper->window_size = stepper->key_offset = 0;
  stepper->modules_met = 0;
  stepper->memo = (st_address_range){0};
  st_stepper_restart(stepper, origin);
}

// NULL if no module holds `address`. Valid until the next call on the stepper.
const st_unwind_module *st_stepper_module(st_stepper *stepper, uintptr_t address);

st_rule st_stepper_look_up(st_stepper *stepper, uintptr_t pc, bool interrupted);

static inline uint64_t st_stepper_key(const st_stepper *stepper, uintptr_t pc) {
  uint64_t key = pc;
  if (ST_UNLIKELY(pc - stepper->window_start < stepper->window_size)) {
    key += stepper->key_offset;
    __asm__ volatile(""); // a branch is predicted; a conditional move would be waited for
  }
  return key;
}

// ST_RULE_UNKNOWN outside any module. Afterwards the space has met the module that holds `pc`.
static inline st_rule st_stepper_rule(st_stepper *stepper, uintptr_t pc, bool interrupted) {
  st_rule rule = st_rule_cache_get(stepper->cache, st_stepper_key(stepper, pc), interrupted);
  return ST_LIKELY(rule) ? rule : st_stepper_look_up(stepper, pc, interrupted);
}

// Each of these turns `position` into its caller, or leaves it undefined and says why not.

// For ST_RULE_COMPLEX.
st_step st_step_by_row(st_stepper *stepper, st_position *position);
// For ST_RULE_SIGNAL_RETURN.
st_step st_step_over_signal(st_stepper *stepper, st_position *position);
// Follows fp if it looks like a frame pointer, without reading any code.
st_step st_step_by_frame_pointer(st_stepper *stepper, st_position *position);
// For code with no table.
st_step st_step_by_code(st_stepper *stepper, st_position *position);
