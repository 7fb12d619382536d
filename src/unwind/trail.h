// What earlier walks of one thread found, by place on its stack.
//
// From the rule cache, each step waits for two loads in turn: the return address, then its rule.
// Here the rule is found from sp alone, and the return address only has to confirm it. So the loads
// overlap, and a stale mark costs nothing but time.
#pragma once

#include "unwind/rule.h"

// A rule from sp, for a return address in a module that is never unloaded.
typedef struct st_trail_mark {
  uintptr_t pc;
  uint32_t size;
  uint16_t to_return, to_fp;
} st_trail_mark;

// All zeros is an empty trail. One walk at a time may use it.
typedef struct st_trail {
  st_trail_mark marks[4096];
  // The sets of the rule cache that the last walk with walkers read, for the next to fetch at once.
  uint16_t cache_set_count, cache_sets[127];
} st_trail;

static inline st_trail_mark *st_trail_at(st_trail *trail, uintptr_t sp) {
  return (st_trail_mark *)(void *)((char *)trail +
                                   (sp & (sizeof trail->marks - sizeof *trail->marks)));
}

static inline void st_trail_leave(st_trail *trail, uintptr_t sp, uintptr_t pc, st_rule rule) {
  uintptr_t size = st_rule_size(rule), to_return = st_rule_to_return(rule);
  if (st_rule_kind(rule) == ST_RULE_FROM_SP && to_return && size >= to_return + st_rule_to_fp(rule))
    *st_trail_at(trail, sp) = (st_trail_mark){pc, size, to_return, st_rule_to_fp(rule)};
}
