// HotSpot's code has no unwind tables, and its frames have their stated shape only at calls between
// methods. Elsewhere (in prologues, epilogues, adapters, stubs and barriers) this runs the thread
// ahead on paper, until its frame is whole or it has returned.
#pragma once

#include "common/x86_64/instruction.h"
#include "hotspot/code_cache.h"

enum { ST_MACHINE_STORES = 64 };

// A value of 0 stands for one that is not known.
typedef struct st_machine {
  uintptr_t pc;
  uintptr_t registers[ST_X86_REGISTERS + 1]; // the last is always unknown
  uintptr_t first_sp;
  size_t store_count;
  struct {
    uintptr_t address, value;
  } stores[ST_MACHINE_STORES];
} st_machine;

typedef enum st_outcome {
  ST_FRAME_WHOLE,
  ST_FRAME_LEFT, // pc, rsp and rbp are the caller's
  ST_FRAME_LOST
} st_outcome;

void st_machine_init(st_machine *machine, const stacktick_registers *registers);

// A word of the stack, as the machine has left it.
uintptr_t st_machine_load(const st_jvm_view *view, const st_machine *machine, uintptr_t address);

// `blob` holds the machine's pc.
st_outcome st_run_ahead(const st_jvm_view *view, const st_blob *blob, st_machine *machine);
