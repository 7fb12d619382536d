// An instruction with its operands worked out.
#pragma once

#include <stacktick/x86_64.h>
#include <ucontext.h>

typedef enum st_x86_register {
  ST_RDX = 2,
  ST_RBX,
  ST_RSP,
  ST_RBP,
  ST_R13 = 13,
  ST_X86_REGISTERS = 16,
  ST_X86_NO_REGISTER = ST_X86_REGISTERS
} st_x86_register;

// Takes the register's number in instructions, which is not its place in a context.
static inline uintptr_t st_x86_saved_register(const ucontext_t *context, unsigned number) {
  static const uint8_t saved_as[ST_X86_REGISTERS] = {
      REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
      REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  return context->uc_mcontext.gregs[saved_as[number]];
}

typedef struct st_x86_instruction {
  unsigned length, opcode;
  bool wide;      // its operands have 64 bits
  bool in_memory; // `base` holds an address, and is not itself the operand
  uint8_t reg;    // the other operand; for some opcodes, its low 3 bits choose the operation
  uint8_t base;   // ST_X86_NO_REGISTER if the address is more than a register plus `displacement`
  intptr_t displacement, immediate;
} st_x86_instruction;

static inline st_x86_instruction st_x86_operands(const stacktick_instruction *raw) {
  unsigned mode = raw->modrm >> 6, base = (raw->has_modrm ? raw->modrm : raw->opcode) & 7;
  bool in_memory = raw->has_modrm && mode != 3, has_sib = in_memory && base == ST_RSP;
  bool indexed = has_sib && ((raw->sib >> 3 & 7) != ST_RSP || raw->rex & STACKTICK_REX_X);
  base = has_sib ? raw->sib & 7 : base;
  bool plain = !indexed && !(in_memory && mode == 0 && base == ST_RBP);
  return (st_x86_instruction){.length = raw->length,
                              .opcode = raw->opcode,
                              .wide = raw->rex & STACKTICK_REX_W,
                              .in_memory = in_memory,
                              .reg = (raw->modrm >> 3 & 7) | (raw->rex & STACKTICK_REX_R ? 8 : 0),
                              .base = plain ? base | (raw->rex & STACKTICK_REX_B ? 8 : 0)
                                            : ST_X86_NO_REGISTER,
                              .displacement = raw->displacement,
                              .immediate = raw->immediate};
}
