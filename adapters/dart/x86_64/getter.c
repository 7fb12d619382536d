// Works out what a tiny function would return, for a process in which it cannot be called.
#include <stacktick/x86_64.h>

#include "dart/machine.h"

enum { MOST_STEPS = 24, FS_PREFIX = 0x64 };
enum { TEST = 0x85, MOVE = 0x89, LOAD = 0x8b, ADDRESS = 0x8d, XOR = 0x31, SET_AL = 0xb0 };
enum {
  PUSH_RBP = 0x55,
  POP_RBP = 0x5d,
  JUMP_IF_ZERO = 0x74,
  JUMP = 0xe9,
  RETURN = 0xc3,
  ENDBR = 0x11e
};
// ModRM bytes; all but the last have rax as their target.
enum {
  AT_RAX_8 = 0x40,
  AT_RAX_32 = 0x80,
  AT_RIP = 0x05,
  AT_SIB = 0x04,
  RAX_RAX = 0xc0,
  RBP_RSP = 0xe5
};

bool st_dart_evaluate(stacktick_reader *reader, uintptr_t thread_pointer, uintptr_t pc,
                      uintptr_t *result) {
  bool zero = false;
  *result = 0;
  for (int step = 0; step < MOST_STEPS; step++) {
    uint8_t code[STACKTICK_DECODER_READS];
    stacktick_instruction it;
    if (!stacktick_read(reader, pc, code, sizeof code) || !stacktick_decode(code, &it) ||
        (it.rex & 7))
      return false;
    pc += it.length;
    bool local = code[0] == FS_PREFIX && it.modrm == AT_SIB && thread_pointer;
    uintptr_t base = local ? thread_pointer : it.modrm == AT_RIP ? pc : *result;
    bool addressed = it.rex & STACKTICK_REX_W &&
                     (local || it.modrm == AT_RIP || it.modrm == AT_RAX_8 || it.modrm == AT_RAX_32);
    if (it.opcode == RETURN)
      return true;
    if (it.opcode == LOAD && addressed) {
      if (!stacktick_read(reader, base + it.displacement, result, sizeof *result))
        return false;
    } else if (it.opcode == ADDRESS && addressed) {
      *result = base + it.displacement;
    } else if (it.opcode == SET_AL || (it.opcode == XOR && it.modrm == RAX_RAX)) {
      *result = it.opcode == SET_AL ? it.immediate : 0;
    } else if (it.opcode == TEST && it.modrm == RAX_RAX) {
      zero = !*result;
    } else if (it.opcode == JUMP || it.opcode == JUMP_IF_ZERO) {
      pc += it.opcode == JUMP || zero ? it.immediate : 0;
    } else if (it.opcode != PUSH_RBP && it.opcode != POP_RBP && it.opcode != ENDBR &&
               !(it.opcode == MOVE && it.modrm == RBP_RSP)) {
      return false;
    }
  }
  return false;
}
