// Encodings are from the Arm Architecture Reference Manual, section C4.1.
#include "unwind/path.h"

enum { FP = 29, LR = 30, SP = 31 };

static int64_t signed_field(uint32_t instruction, int shift, int bits) {
  return (int32_t)(instruction << (32 - shift - bits)) >> (32 - bits);
}

// The path ends with `sp` as the caller's.
static st_path_event leave(const st_path *path, int64_t sp, st_rule *rule) {
  bool reloaded = path->return_slot >= 0;
  if (sp < 0 || (path->called && !reloaded))
    return ST_PATH_LOST;
  *rule = st_rule_make(ST_RULE_FROM_SP, sp, reloaded ? sp - path->return_slot : 0,
                       path->fp_slot >= 0 ? path->return_slot - path->fp_slot : 0);
  return ST_PATH_LEAVES;
}

static void note_load(st_path *path, unsigned target, int64_t slot) {
  if (target == FP)
    path->fp_slot = slot;
  if (target == LR)
    path->return_slot = slot;
}

// Loads and stores through sp, of one register or a pair.
static st_path_event advance_transfer(st_path *path, uint32_t instruction, st_rule *rule) {
  bool is_pair = (instruction >> 27 & 7) == 5, loads = instruction >> 22 & 1;
  bool is_vector = instruction >> 26 & 1;
  unsigned first = instruction & 31, second = is_pair ? instruction >> 10 & 31 : 0;
  unsigned indexing = is_pair ? instruction >> 23 & 3 : instruction >> 10 & 3; // 1 post, 3 pre
  int64_t offset = signed_field(instruction, 12, 9);
  if (is_pair) {
    unsigned size = instruction >> 30;
    offset = signed_field(instruction, 15, 7) * (4 << (is_vector ? size : size >> 1));
  } else if (instruction >> 24 & 1) {
    offset = (instruction >> 10 & 0xfff) * 8;
    indexing = 0;
  } else if (instruction >> 21 & 1) {
    return ST_PATH_GOES_ON;
  }
  // A prologue, which has saved nothing yet if it moves sp now.
  if (!loads && !is_vector && (first == LR || second == LR) && indexing == 3)
    return leave(path, path->sp, rule);
  int64_t slot = path->sp + (indexing == 1 ? 0 : offset);
  if (loads && !is_vector) {
    note_load(path, first, slot);
    note_load(path, second, slot + 8);
  }
  path->sp += indexing & 1 ? offset : 0;
  return ST_PATH_GOES_ON;
}

st_path_event st_path_advance(stacktick_reader *reader, st_path *path, uintptr_t *other,
                              st_rule *rule) {
  uint32_t instruction;
  uintptr_t here = path->pc;
  if (!st_read(reader, here, &instruction, sizeof instruction) || instruction >> 16 == 0 ||
      instruction >> 21 == 0x6a1) // udf, brk
    return ST_PATH_LOST;
  path->pc += sizeof instruction;
  unsigned target = instruction & 31, source = instruction >> 5 & 31;
  if (instruction >> 26 == 0x05) { // b
    path->pc = here + signed_field(instruction, 0, 26) * 4;
  } else if (instruction >> 26 == 0x25 || (instruction & 0xfefff000) == 0xd63f0000) { // bl, blr
    path->called = true;
  } else if (instruction >> 24 == 0x54 || (instruction >> 26 & 31) == 0x0d) { // b.cond, cbz, tbz
    *other = here + signed_field(instruction, 5, (instruction >> 25 & 63) == 0x1b ? 14 : 19) * 4;
    return ST_PATH_FORKS;
  } else if (instruction >> 25 == 0x6b) { // ret, br; tail calls and PLTs go through x16 or x17
    bool leaves = (instruction >> 21 & 7) == 2 || source == 16 || source == 17;
    return leaves ? leave(path, path->sp, rule) : ST_PATH_LOST;
  } else if ((instruction & 0xbf800000) == 0x91000000 && target == SP) { // add, sub of a constant
    int64_t amount = (instruction >> 10 & 0xfff) << (instruction >> 22 & 1 ? 12 : 0);
    path->sp += instruction >> 30 & 1 ? -amount : amount;
    return source == SP ? ST_PATH_GOES_ON : ST_PATH_USES_FP;
  } else if (target == SP && ((instruction & 0xbfe00000) == 0x8b200000 ||
                              instruction >> 23 == 0x124)) { // add, sub of a register; and
    return ST_PATH_USES_FP;
  } else if ((instruction & 0x28000000) == 0x28000000 && !(instruction >> 25 & 1) && source == SP) {
    return advance_transfer(path, instruction, rule);
  }
  return ST_PATH_GOES_ON;
}
