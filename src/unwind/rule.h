// The common unwind rules in 26 bits.
#pragma once

#include "unwind/machine.h"
#include "unwind/memory.h"

// From the low bits up: the kind; the words from sp or fp up to the caller's sp; the words from
// there down to the return address, 0 if it is in the link register; and the words from that down
// to the caller's fp, 0 if fp is unchanged.
typedef uint32_t st_rule;

enum {
  ST_RULE_UNKNOWN,
  ST_RULE_ROOT,
  ST_RULE_CONTEXT_START, // a root whose address is its first instruction, not a return address
  ST_RULE_SIGNAL_RETURN,
  ST_RULE_COMPLEX,  // only the table's whole row can say it
  ST_RULE_NO_TABLE, // in a module, but not in its tables
  ST_RULE_FROM_SP,
  ST_RULE_FROM_FP,

  ST_RULE_SIZE_SHIFT = 3,
  ST_RULE_RETURN_SHIFT = ST_RULE_SIZE_SHIFT + ST_RULE_SIZE_BITS,
  ST_RULE_FP_SHIFT = ST_RULE_RETURN_SHIFT + ST_RULE_RETURN_BITS,
  ST_RULE_BITS = ST_RULE_FP_SHIFT + ST_RULE_FP_BITS
};

static inline unsigned st_rule_kind(st_rule rule) { return rule & 7; }

static inline bool st_rule_is_offsets(st_rule rule) {
  return st_rule_kind(rule) >= ST_RULE_FROM_SP;
}

static inline bool st_rule_field_fits(uint64_t bytes, int bits) {
  return bytes % 8 == 0 && bytes / 8 >> bits == 0;
}

// Takes the fields in bytes. Returns ST_RULE_COMPLEX if they do not fit.
static inline st_rule st_rule_make(unsigned kind, uint64_t size, uint64_t to_return,
                                   uint64_t to_fp) {
  if (!st_rule_field_fits(size, ST_RULE_SIZE_BITS) ||
      !st_rule_field_fits(to_return, ST_RULE_RETURN_BITS) ||
      !st_rule_field_fits(to_fp, ST_RULE_FP_BITS))
    return ST_RULE_COMPLEX;
  return kind | size / 8 << ST_RULE_SIZE_SHIFT | to_return / 8 << ST_RULE_RETURN_SHIFT |
         to_fp / 8 << ST_RULE_FP_SHIFT;
}

// fp points to the caller's fp, which the return address follows.
static inline st_rule st_rule_frame_pointer(void) {
  return st_rule_make(ST_RULE_FROM_FP, 16, 8, 8);
}

// In bytes.
static inline uintptr_t st_rule_field(st_rule rule, int shift, int bits) {
  return rule >> (shift - 3) & ((1U << bits) - 1) * 8;
}

static inline uintptr_t st_rule_size(st_rule rule) {
  return st_rule_field(rule, ST_RULE_SIZE_SHIFT, ST_RULE_SIZE_BITS);
}

static inline uintptr_t st_rule_to_return(st_rule rule) {
  return ST_HAS_LINK_REGISTER ? st_rule_field(rule, ST_RULE_RETURN_SHIFT, ST_RULE_RETURN_BITS) : 8;
}

static inline uintptr_t st_rule_to_fp(st_rule rule) {
  return st_rule_field(rule, ST_RULE_FP_SHIFT, ST_RULE_FP_BITS);
}

// Turns `frame` into its caller, by a rule of offsets. Returns false if the stack cannot be read.
static inline __attribute__((always_inline)) bool
st_rule_apply(st_rule rule, stacktick_reader *reader, stacktick_registers *frame) {
  uintptr_t base = st_rule_kind(rule) == ST_RULE_FROM_FP ? frame->fp : frame->sp;
  uintptr_t sp = base + st_rule_size(rule);
  uintptr_t to_return = st_rule_to_return(rule), to_fp = st_rule_to_fp(rule);
  uintptr_t pc = frame->lr, fp = frame->fp;
  if (to_return ? !st_read_word(reader, sp - to_return, &pc) : !pc)
    return false;
  // In an epilogue a table still names fp's slot after it is popped, and so below sp.
  uintptr_t fp_slot = sp - to_return - to_fp;
  if (to_fp && (fp_slot >= base || st_rule_kind(rule) == ST_RULE_FROM_FP) &&
      !st_read_word(reader, fp_slot, &fp))
    return false;
  *frame = (stacktick_registers){.pc = st_strip_signature(pc), .sp = sp, .fp = fp};
  return true;
}
