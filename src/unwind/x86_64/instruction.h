// Splits x86-64 machine code into instructions: Intel's manual, volume 2, chapter 2.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ST_REX_B = 1, ST_REX_R = 4, ST_REX_W = 8, ST_DECODER_READS = 32 };

typedef struct st_instruction {
  size_t length;
  unsigned opcode; // with its map, 0 to 3, in the second byte
  uint8_t rex, modrm;
  bool has_modrm;
  int64_t immediate;
} st_instruction;

// The length of a ModRM byte and all that it implies.
static inline size_t st_operand_length(uint8_t modrm, uint8_t sib) {
  unsigned mode = modrm >> 6, base = modrm & 7;
  if (mode == 3)
    return 1;
  bool has_sib = base == 4, absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;
  return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}

// Returns false for an instruction that traps, or that compilers do not emit.
bool st_decode(const uint8_t code[ST_DECODER_READS], st_instruction *instruction);
