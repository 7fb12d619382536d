// Well-known sequences of AArch64 instructions.
#include "unwind/machine.h"
#include "unwind/memory.h"

#define SVC_0 0xd4000001U
#define MOV_X8(number) (0xd2800008U | (number) << 5)

// Returns 0, which is no instruction, if it cannot be read.
static uint32_t instruction_at(stacktick_reader *reader, uintptr_t address) {
  uint32_t instruction;
  return address % 4 == 0 && st_read(reader, address, &instruction, 4) ? instruction : 0;
}

static bool is_hint(uint32_t instruction) { return (instruction & 0xfffff01f) == 0xd503201f; }

st_planted st_code_planted_at(stacktick_reader *reader, uintptr_t pc) {
  enum { RT_SIGRETURN = 139 };
  uint32_t first = instruction_at(reader, pc);
  if ((first == MOV_X8(RT_SIGRETURN) && instruction_at(reader, pc + 4) == SVC_0) ||
      (first == SVC_0 && instruction_at(reader, pc - 4) == MOV_X8(RT_SIGRETURN)))
    return ST_PLANTED_SIGNAL_RETURN;
  pc += is_hint(first) ? 4 : 0;
  // mov x0, x19; cbnz x0, setcontext; b exit
  return instruction_at(reader, pc) == 0xaa1303e0 &&
                 (instruction_at(reader, pc + 4) & 0xff00001f) == 0xb5000000 &&
                 instruction_at(reader, pc + 8) >> 26 == 0x05
             ? ST_PLANTED_CONTEXT_START
             : ST_PLANTED_NOTHING;
}

bool st_code_follows_call(stacktick_reader *reader, uintptr_t address) {
  uint32_t instruction = instruction_at(reader, address - 4);
  // bl, or blr with or without authentication
  return instruction >> 26 == 0x25 || (instruction & 0xfefff000) == 0xd63f0000;
}

// Here libc's table covers the system call, so the question never arises.
bool st_code_follows_clone(stacktick_reader *reader, uintptr_t pc) {
  (void)reader, (void)pc;
  return false;
}

void st_code_skip_to_epilogue(stacktick_reader *reader, stacktick_registers *registers) {
  (void)reader, (void)registers;
}
