// Well-known sequences of x86-64 instructions.
#include <string.h>

#include "unwind/machine.h"
#include "unwind/memory.h"
#include "unwind/x86_64/instruction.h"

static bool code_is(stacktick_reader *reader, uintptr_t address, const char *bytes, size_t size) {
  uint8_t code[16];
  return st_read(reader, address, code, size) && memcmp(code, bytes, size) == 0;
}

#define CODE_IS(reader, address, bytes) code_is(reader, address, bytes, sizeof(bytes) - 1)

st_planted st_code_planted_at(stacktick_reader *reader, uintptr_t pc) {
  // mov $SYS_rt_sigreturn, %rax; syscall
  static const char sigreturn[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05";
  if (CODE_IS(reader, pc, sigreturn) ||
      (CODE_IS(reader, pc, "\x0f\x05") && CODE_IS(reader, pc - 7, sigreturn)))
    return ST_PLANTED_SIGNAL_RETURN;
  // Go's runtime.goexit, entered past its first byte: nop; call; nop; padding
  if (CODE_IS(reader, pc - 1, "\x90\xe8") && CODE_IS(reader, pc + 5, "\x90\xcc"))
    return ST_PLANTED_CONTEXT_START;
  // Go's runtime.mcall, at the base of its scheduler's stack: call *%r12; pop %rax; jmp
  if (CODE_IS(reader, pc - 3, "\x41\xff\xd4\x58\xe9"))
    return ST_PLANTED_CONTEXT_START;
  if (CODE_IS(reader, pc, "\xf3\x0f\x1e\xfa")) // endbr64
    pc += 4;
  // mov %rbx, %rsp; mov (%rsp), %rdi; test %rdi, %rdi
  return CODE_IS(reader, pc, "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff") ? ST_PLANTED_CONTEXT_START
                                                                         : ST_PLANTED_NOTHING;
}

bool st_code_follows_call(stacktick_reader *reader, uintptr_t address) {
  enum { LONGEST = 7 };
  uint8_t code[LONGEST + 1] = {0};
  // A call may be the first instruction of its mapping.
  size_t size = LONGEST;
  while (size >= 2 && !st_read(reader, address - size, code + LONGEST - size, size))
    size = ST_MIN(size - 1, address % 4096);
  for (size_t length = 2; length <= size; length++) {
    const uint8_t *call = code + LONGEST - length;
    if (call[0] == 0xe8 ? length == 5
                        : call[0] == 0xff && (call[1] >> 3 & 7) == 2 &&
                              1 + st_operand_length(call[1], call[2]) == length)
      return true;
  }
  return false;
}

bool st_code_follows_clone(stacktick_reader *reader, uintptr_t pc) {
  // syscall; test %rax, %rax; jl error; jz child
  for (uintptr_t past = 2; past <= 7; past++)
    if (CODE_IS(reader, pc - past, "\x0f\x05\x48\x85\xc0\x7c"))
      return true;
  return false;
}
