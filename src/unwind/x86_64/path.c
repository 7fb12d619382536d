#include "unwind/path.h"

#include "unwind/x86_64/instruction.h"

enum { RSP = 4, RBP = 5, PAGE = 4096 };

static bool fetch(stacktick_reader *reader, uintptr_t pc, stacktick_instruction *instruction) {
  uint8_t code[STACKTICK_DECODER_READS] = {0};
  size_t size = sizeof code;
  if (!st_read(reader, pc, code, size)) {
    size = ST_MIN(size, PAGE - pc % PAGE);
    if (!st_read(reader, pc, code, size))
      return false;
  }
  return stacktick_decode(code, instruction) && instruction->length <= size;
}

// The return address is at `slot`.
static st_path_event leave(const st_path *path, int64_t slot, st_rule *rule) {
  bool reloads_fp = path->fp_slot >= 0, has_record = reloads_fp && path->fp_slot == slot - 8;
  if (path->sp_lost)
    return reloads_fp ? ST_PATH_USES_FP : ST_PATH_DOUBTFUL;
  if (slot < 0)
    return ST_PATH_LOST;
  // Calls are nearly always made with sp aligned to 16. A path that disagrees may have gone through
  // one that never returns, and on into the next function.
  if (path->called && !has_record && (slot + 8 - path->call_sp) % 16)
    return ST_PATH_DOUBTFUL;
  *rule = st_rule_make(ST_RULE_FROM_SP, slot + 8, 8, reloads_fp ? slot - path->fp_slot : 0);
  return ST_PATH_LEAVES;
}

static st_path_event call(st_path *path) {
  path->called = true;
  path->call_sp = path->sp;
  return ST_PATH_GOES_ON;
}

static st_path_event push(st_path *path) {
  path->sp -= 8;
  return ST_PATH_GOES_ON;
}

static st_path_event pop(st_path *path, bool is_fp) {
  if (is_fp)
    path->fp_slot = path->sp;
  path->sp += 8;
  return ST_PATH_GOES_ON;
}

// Opcode 0xff, whose ModRM byte says which instruction it is.
static st_path_event advance_indirect(st_path *path, uint8_t modrm, st_rule *rule) {
  switch (modrm >> 3 & 7) {
  case 2:
    return call(path);
  case 4:
    // Through the GOT it is a tail call. Lazy binding pushes first; other jumps may be a switch.
    return modrm == 0x25 ? leave(path, ST_MAX(path->sp, 0), rule) : ST_PATH_LOST;
  case 6:
    return push(path);
  default:
    return ST_PATH_GOES_ON;
  }
}

static st_path_event advance_arithmetic(st_path *path, const stacktick_instruction *instruction,
                                        st_rule *rule) {
  unsigned opcode = instruction->opcode, rex = instruction->rex, modrm = instruction->modrm;
  if (!instruction->has_modrm || !(rex & STACKTICK_REX_W) || opcode > 0x8d || opcode == 0x39 ||
      opcode == 0x3b) // cmp
    return ST_PATH_GOES_ON;
  unsigned first = (modrm >> 3 & 7) + (rex & STACKTICK_REX_R ? 8 : 0);
  unsigned second = modrm >> 6 == 3 ? (modrm & 7) + (rex & STACKTICK_REX_B ? 8 : 0) : ~0U;
  if (opcode == 0x81 || opcode == 0x83) {
    if (second != RSP)
      return ST_PATH_GOES_ON;
    path->sp += first == 0 ? instruction->immediate : -instruction->immediate;
    path->sp_lost |= first != 0 && first != 5; // neither add nor sub
    return ST_PATH_GOES_ON;
  }
  bool reversed = opcode & 2 || opcode == 0x8d, moves = opcode == 0x89 || opcode == 0x8b;
  unsigned target = reversed ? first : second, source = reversed ? second : first;
  if (moves && target == RBP && source == RSP) {
    // A prologue, which has pushed fp and nothing else.
    if (path->called || path->sp_lost || path->sp < -8)
      return path->called ? ST_PATH_LOST : ST_PATH_DOUBTFUL;
    path->fp_slot = path->sp;
    path->in_prologue = true;
    return leave(path, path->sp + 8, rule);
  }
  unsigned base = rex & STACKTICK_REX_B ? ~0U : modrm & 7;
  // Go saves and reloads fp with mov.
  if (moves && first == RBP && second == ~0U && base == RSP && instruction->sib == 0x24) {
    int64_t slot = path->sp + instruction->displacement;
    if (reversed)
      path->fp_slot = path->stored_fp ? -1 : slot;
    path->stored_fp |= !reversed;
  }
  if (target == RSP && (source == RBP || (source == ~0U && base == RBP)))
    return ST_PATH_USES_FP;
  path->sp_lost |= target == RSP;
  return ST_PATH_GOES_ON;
}

st_path_event st_path_advance(stacktick_reader *reader, st_path *path, uintptr_t *other,
                              st_rule *rule) {
  stacktick_instruction instruction;
  if (!fetch(reader, path->pc, &instruction))
    return ST_PATH_LOST;
  path->pc += instruction.length;
  *other = path->pc + instruction.immediate;
  unsigned opcode = instruction.opcode;
  if (opcode >> 4 == 0x7 || opcode >> 4 == 0x18)
    return ST_PATH_FORKS;
  if (opcode >> 3 == 0x50 >> 3 || opcode == 0x68 || opcode == 0x6a || opcode == 0x9c)
    return push(path);
  if (opcode >> 3 == 0x58 >> 3 || opcode == 0x8f || opcode == 0x9d)
    return pop(path, opcode == 0x58 + RBP && !(instruction.rex & STACKTICK_REX_B));
  switch (opcode) {
  case 0xc2:
  case 0xc3:
    return leave(path, path->sp, rule);
  case 0xc9:
    return ST_PATH_USES_FP;
  case 0xe8:
    return call(path);
  case 0xe9:
  case 0xeb:
    path->pc = *other;
    return ST_PATH_GOES_ON;
  case 0xff:
    return advance_indirect(path, instruction.modrm, rule);
  default:
    return advance_arithmetic(path, &instruction, rule);
  }
}
