// OpenBLAS's kernels, where NumPy and its kin spend their time, have no unwind tables. They save
// registers in a block, keep its address in rbx or r15, and align sp to a page for a buffer. Their
// one way out is too far off to reach by following instructions, but its bytes are always the same.
#include <string.h>
#include <ucontext.h>

#include "unwind/machine.h"
#include "unwind/memory.h"

enum { ALIGNMENT = 1024, LARGEST_BUFFER = 1 << 20, LONGEST_KERNEL = 1 << 17, STEP = 256 };

// mov %rbx, (%rsp); mov %rbp, 8(%rsp), and the reverse.
#define SAVE "\x48\x89\x1c\x24\x48\x89\x6c\x24"
#define RESTORE "\x48\x8b\x1c\x24\x48\x8b\x6c\x24"

// Returns 0 if another kernel begins first.
static uintptr_t find_restore(stacktick_reader *reader, uintptr_t pc) {
  uint8_t code[STEP + 8];
  for (uintptr_t at = pc; at - pc < LONGEST_KERNEL && st_read(reader, at, code, sizeof code);
       at += STEP) {
    for (size_t i = 0; i < STEP; i++) {
      if (__builtin_memcmp(code + i, RESTORE, 8) == 0)
        return at + i;
      if (__builtin_memcmp(code + i, SAVE, 8) == 0)
        return 0;
    }
  }
  return 0;
}

static bool is_above(uintptr_t block, uintptr_t sp) {
  return block > sp && block - sp < LARGEST_BUFFER;
}

void st_code_skip_to_epilogue(stacktick_reader *reader, stacktick_registers *registers) {
  const ucontext_t *context = registers->ucontext;
  uintptr_t sp = registers->sp;
  if (!context || sp % ALIGNMENT)
    return;
  uintptr_t rbx = context->uc_mcontext.gregs[REG_RBX], r15 = context->uc_mcontext.gregs[REG_R15];
  uintptr_t restore =
      is_above(rbx, sp) || is_above(r15, sp) ? find_restore(reader, registers->pc) : 0;
  uint8_t move[3];
  if (!restore || !st_read(reader, restore - sizeof move, move, sizeof move))
    return;
  uintptr_t block = memcmp(move, "\x48\x89\xdc", 3) == 0   ? rbx
                    : memcmp(move, "\x4c\x89\xfc", 3) == 0 ? r15
                                                           : 0;
  if (is_above(block, sp))
    *registers = (stacktick_registers){.pc = restore, .sp = block, .fp = registers->fp};
}
