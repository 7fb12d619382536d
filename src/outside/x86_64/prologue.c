#include <stacktick/x86_64.h>

#include "outside/machine.h"

// Compilers mix other work into a prologue, and may put an early way out ahead of it.
enum { MOST_INSTRUCTIONS = 256 };

static bool sets_frame_pointer(const stacktick_instruction *code) {
  return code->rex == (0x40 | STACKTICK_REX_W) && ((code->opcode == 0x89 && code->modrm == 0xe5) ||
                                                   (code->opcode == 0x8b && code->modrm == 0xec));
}

// Returns false for a change to sp that is not by a constant.
static bool follow_sp(const stacktick_instruction *code, int64_t *depth) {
  enum { ADD = 0, SUBTRACT = 5, COMPARE = 7 };
  bool names_sp = code->has_modrm && (code->modrm & 0xc7) == 0xc4 &&
                  (code->rex & (STACKTICK_REX_W | STACKTICK_REX_B)) == STACKTICK_REX_W;
  unsigned operation = code->modrm >> 3 & 7;
  if (code->opcode >= 0x50 && code->opcode <= 0x57)
    *depth += 8;
  else if (names_sp && (code->opcode == 0x81 || code->opcode == 0x83)) {
    *depth += operation == SUBTRACT ? code->immediate : operation == ADD ? -code->immediate : 0;
    return operation == SUBTRACT || operation == ADD || operation == COMPARE;
  }
  return !names_sp || (code->opcode != 0x29 && code->opcode != 0x89);
}

static bool leaves_straight_line(const stacktick_instruction *code) {
  unsigned opcode = code->opcode;
  return (opcode >= 0x70 && opcode <= 0x7f) || (opcode >= 0x180 && opcode <= 0x18f) ||
         opcode == 0xe8 || opcode == 0xe9 || opcode == 0xeb || opcode == 0xc3 ||
         (opcode == 0xff && (code->modrm >> 3 & 7) >= 2 && (code->modrm >> 3 & 7) <= 5);
}

bool st_frame_pointer_offset(stacktick_reader *reader, uintptr_t function, uintptr_t pc,
                             uintptr_t *offset) {
  bool has_frame = false;
  int64_t depth = 0;
  for (int count = 0; count < MOST_INSTRUCTIONS && function < pc; count++) {
    uint8_t bytes[STACKTICK_DECODER_READS];
    stacktick_instruction code;
    if (!stacktick_read(reader, function, bytes, sizeof bytes) || !stacktick_decode(bytes, &code))
      return false;
    function += code.length;
    if (!has_frame)
      has_frame = sets_frame_pointer(&code);
    else if (leaves_straight_line(&code))
      break;
    else if (!follow_sp(&code, &depth))
      return false;
  }
  *offset = (uintptr_t)depth;
  return has_frame && depth >= 0;
}
