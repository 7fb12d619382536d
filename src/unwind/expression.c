// The DWARF expressions that call frame tables may use: DWARF 5, section 2.5.1.
#include "unwind/memory.h"
#include "unwind/row.h"

enum {
  OP_DEREF = 0x06,
  OP_CONST1U = 0x08,
  OP_CONST1S,
  OP_CONST2U,
  OP_CONST2S,
  OP_CONST4U,
  OP_CONST4S,
  OP_CONST8U,
  OP_CONST8S,
  OP_CONSTU,
  OP_CONSTS,
  OP_DUP,
  OP_DROP,
  OP_OVER,
  OP_PICK,
  OP_SWAP,
  OP_ROT,
  OP_ABS = 0x19,
  OP_AND,
  OP_DIV,
  OP_MINUS,
  OP_MOD,
  OP_MUL,
  OP_NEG,
  OP_NOT,
  OP_OR,
  OP_PLUS,
  OP_PLUS_UCONST,
  OP_SHL,
  OP_SHR,
  OP_SHRA,
  OP_XOR,
  OP_BRA,
  OP_EQ,
  OP_GE,
  OP_GT,
  OP_LE,
  OP_LT,
  OP_NE,
  OP_SKIP,
  OP_LIT0,
  OP_LIT31 = 0x4f,
  OP_BREG0 = 0x70,
  OP_BREG31 = 0x8f,
  OP_BREGX = 0x92,
  OP_DEREF_SIZE = 0x94,
  OP_NOP = 0x96
};

enum { MAX_DEPTH = 16, MAX_STEPS = 256 };

typedef struct evaluator {
  st_scanner code;
  size_t start;
  const st_machine_state *state;
  stacktick_reader *reader;
  st_outcome outcome;
  size_t depth;
  uint64_t stack[MAX_DEPTH];
} evaluator;

static uint64_t invalid(evaluator *run) {
  st_scan_fail(&run->code);
  return 0;
}

static void push(evaluator *run, uint64_t value) {
  if (run->depth < MAX_DEPTH)
    run->stack[run->depth++] = value;
  else
    invalid(run);
}

static uint64_t pop(evaluator *run) { return run->depth ? run->stack[--run->depth] : invalid(run); }

static uint64_t peek(evaluator *run, size_t below) {
  return below < run->depth ? run->stack[run->depth - 1 - below] : invalid(run);
}

static uint64_t load(evaluator *run, size_t size) {
  uint64_t value = 0;
  if (size > sizeof value)
    return invalid(run);
  if (!st_read(run->reader, pop(run), &value, size))
    run->outcome = ST_OUTCOME_UNREADABLE;
  return value;
}

static uint64_t register_plus_offset(evaluator *run, uint64_t number) {
  uintptr_t value = 0;
  run->outcome = st_machine_value(run->state, number, &value);
  return value + st_scan_signed(&run->code);
}

static void jump(evaluator *run, bool taken) {
  int16_t distance = (int16_t)st_scan_fixed(&run->code, 2);
  size_t target = run->code.at + (taken ? distance : 0);
  if (target < run->start || target > run->code.end)
    invalid(run);
  else
    run->code.at = target;
}

static uint64_t binary(evaluator *run, uint8_t opcode) {
  uint64_t right = pop(run), left = pop(run);
  int64_t signed_right = right, signed_left = left;
  switch (opcode) {
  case OP_AND:
    return left & right;
  case OP_OR:
    return left | right;
  case OP_XOR:
    return left ^ right;
  case OP_PLUS:
    return left + right;
  case OP_MINUS:
    return left - right;
  case OP_MUL:
    return left * right;
  case OP_DIV:
    if (signed_right == -1)
      return -left;
    return right ? (uint64_t)(signed_left / signed_right) : invalid(run);
  case OP_MOD:
    return right ? left % right : invalid(run);
  case OP_SHL:
    return right < 64 ? left << right : 0;
  case OP_SHR:
    return right < 64 ? left >> right : 0;
  case OP_SHRA:
    return signed_left >> ST_MIN(right, 63);
  case OP_EQ:
    return left == right;
  case OP_NE:
    return left != right;
  case OP_GE:
    return signed_left >= signed_right;
  case OP_GT:
    return signed_left > signed_right;
  case OP_LE:
    return signed_left <= signed_right;
  case OP_LT:
    return signed_left < signed_right;
  default:
    return invalid(run);
  }
}

// The operations that push one value.
static uint64_t compute(evaluator *run, uint8_t opcode) {
  st_scanner *code = &run->code;
  if (opcode >= OP_LIT0 && opcode <= OP_LIT31)
    return opcode - OP_LIT0;
  if (opcode >= OP_BREG0 && opcode <= OP_BREG31)
    return register_plus_offset(run, opcode - OP_BREG0);
  switch (opcode) {
  case OP_BREGX:
    return register_plus_offset(run, st_scan_unsigned(code));
  case OP_DEREF:
    return load(run, sizeof(uintptr_t));
  case OP_DEREF_SIZE:
    return load(run, st_scan_fixed(code, 1));
  case OP_CONST1U:
    return st_scan_fixed(code, 1);
  case OP_CONST1S:
    return (st_scan_fixed(code, 1) ^ 0x80) - 0x80;
  case OP_CONST2U:
    return st_scan_fixed(code, 2);
  case OP_CONST2S:
    return (int16_t)st_scan_fixed(code, 2);
  case OP_CONST4U:
    return st_scan_fixed(code, 4);
  case OP_CONST4S:
    return (int32_t)st_scan_fixed(code, 4);
  case OP_CONST8U:
  case OP_CONST8S:
    return st_scan_fixed(code, 8);
  case OP_CONSTU:
  case OP_CONSTS:
    return st_scan_leb128(code, opcode == OP_CONSTS);
  case OP_DUP:
  case OP_OVER:
    return peek(run, opcode == OP_OVER);
  case OP_PICK:
    return peek(run, st_scan_fixed(code, 1));
  case OP_ABS:
    return (int64_t)peek(run, 0) < 0 ? -pop(run) : pop(run);
  case OP_NEG:
    return -pop(run);
  case OP_NOT:
    return ~pop(run);
  case OP_PLUS_UCONST: {
    uint64_t addend = st_scan_unsigned(code);
    return pop(run) + addend;
  }
  default:
    return binary(run, opcode);
  }
}

// Moves the top value down, below the next `count`.
static void bury(evaluator *run, size_t count) {
  uint64_t top = peek(run, 0);
  if (count >= run->depth) {
    invalid(run);
    return;
  }
  for (size_t at = run->depth - 1; count-- > 0; at--) {
    run->stack[at] = run->stack[at - 1];
    run->stack[at - 1] = top;
  }
}

st_outcome st_evaluate(const st_span *frames, size_t offset, const st_machine_state *state,
                       stacktick_reader *reader, const uintptr_t *first, uintptr_t *result) {
  evaluator run = {.code = st_scan(frames, offset), .state = state, .reader = reader};
  st_scan_narrow(&run.code, st_scan_unsigned(&run.code));
  run.start = run.code.at;
  if (first)
    push(&run, *first);
  for (int steps = 0; run.code.at < run.code.end; steps++) {
    uint8_t opcode = st_scan_fixed(&run.code, 1);
    if (opcode == OP_DROP)
      pop(&run);
    else if (opcode == OP_SWAP || opcode == OP_ROT)
      bury(&run, opcode == OP_SWAP ? 1 : 2);
    else if (opcode == OP_SKIP || opcode == OP_BRA)
      jump(&run, opcode == OP_SKIP || pop(&run));
    else if (opcode != OP_NOP)
      push(&run, compute(&run, opcode));
    if (run.code.failed || steps == MAX_STEPS)
      return ST_OUTCOME_INVALID;
    if (run.outcome != ST_OUTCOME_DONE)
      return run.outcome;
  }
  *result = pop(&run);
  return run.code.failed ? ST_OUTCOME_INVALID : ST_OUTCOME_DONE;
}
