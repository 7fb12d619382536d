#include "dart/machine.h"

enum { JUMP = 0xe9, POP_RBP = 0x5d, RETURN = 0xc3, TRAP = 0xcc, LONGEST_JUMP = 1 << 15 };

bool st_dart_falls_into(stacktick_reader *reader, uintptr_t address) {
  uint8_t code[5];
  if (!stacktick_read(reader, address - sizeof code, code, sizeof code))
    return false;
  bool near = code[4] == code[3] && (code[4] == 0 || code[4] == 0xff);
  return !(code[0] == JUMP && near) && !(code[3] == POP_RBP && code[4] == RETURN) &&
         code[4] != TRAP;
}

uintptr_t st_dart_find_jump(stacktick_reader *reader, uintptr_t start, uintptr_t target) {
  if (target - start > LONGEST_JUMP)
    start = target - LONGEST_JUMP;
  st_bytes bytes;
  st_bytes_init(&bytes, reader, start, target - start);
  uint64_t recent = 0; // the last eight bytes, the latest on top
  uintptr_t found = 0;
  for (uintptr_t end = start + 1; st_bytes_left(&bytes); end++) {
    recent = recent >> 8 | (uint64_t)st_bytes_take(&bytes) << 56;
    bool conditional = (recent >> 16 & 0xf0ff) == 0x800f;
    if (recent >> 32 == target - end && (conditional || (recent >> 24 & 0xff) == JUMP))
      found = end - 1;
  }
  return found;
}
