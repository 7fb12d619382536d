// One way through code that has no unwind table, followed to see what it does with the stack.
#pragma once

#include "unwind/rule.h"

// Offsets are from the sp at which the path began.
typedef struct st_path {
  uintptr_t pc;
  int64_t sp;
  int64_t fp_slot, return_slot; // where they were reloaded from, or -1
  int64_t call_sp;              // sp at the latest call
  bool called, stored_fp, in_prologue;
  bool sp_lost; // it was changed by an unknown amount
  int length;
} st_path;

typedef enum st_path_event {
  ST_PATH_GOES_ON,
  ST_PATH_FORKS, // it may also go to `*other`
  ST_PATH_LOST,
  ST_PATH_DOUBTFUL, // lost, and it seems that fp is not this frame's either
  ST_PATH_USES_FP,  // only fp can tell where this frame ends
  ST_PATH_LEAVES    // by `*rule`
} st_path_event;

// Moves `path` over one instruction. Each architecture defines it.
st_path_event st_path_advance(stacktick_reader *reader, st_path *path, uintptr_t *other,
                              st_rule *rule);
