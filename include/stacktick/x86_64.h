// For walkers that must read a VM's machine code: splits x86-64 code into instructions, after
// Intel's manual, volume 2, chapter 2. The library has this on x86-64 only.
#ifndef STACKTICK_X86_64_H
#define STACKTICK_X86_64_H

#include <stacktick/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { STACKTICK_REX_B = 1, STACKTICK_REX_X = 2, STACKTICK_REX_R = 4, STACKTICK_REX_W = 8 };
enum { STACKTICK_DECODER_READS = 32 };

typedef struct stacktick_instruction {
  size_t length;
  unsigned opcode; // with its map, 0 to 3, in the second byte
  uint8_t rex, modrm, sib;
  bool has_modrm;
  int32_t displacement;
  int64_t immediate;
} stacktick_instruction;

// Returns false for an instruction that traps, or that compilers do not emit. Signal-safe.
STACKTICK_API bool stacktick_decode(const uint8_t code[STACKTICK_DECODER_READS],
                                    stacktick_instruction *instruction);

#ifdef __cplusplus
}
#endif
#endif
