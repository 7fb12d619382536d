#include "hotspot/x86_64/run_ahead.h"

#include <string.h>

enum {
  // No prologue, epilogue or saving of registers runs this long without moving the stack pointer.
  QUIET_STEPS = 56,
  MAX_STEPS = 400,
  STACK_REACH = 1 << 20,
  CALLEE_SAVED = 1 << ST_RBX | 1 << ST_RSP | 1 << ST_RBP | 0xf000
};

enum {
  PUSH = 0x50,
  POP = 0x58,
  PUSH_DWORD = 0x68,
  PUSH_BYTE = 0x6a,
  BRANCH_SHORT = 0x70,
  ARITHMETIC_DWORD = 0x81,
  ARITHMETIC_BYTE = 0x83,
  STORE = 0x89,
  LOAD = 0x8b,
  LEA = 0x8d,
  POP_OPERAND = 0x8f,
  PUSH_FLAGS = 0x9c,
  POP_FLAGS = 0x9d,
  MOVE_IMMEDIATE = 0xb8,
  RETURN = 0xc3,
  LEAVE = 0xc9,

  CALL = 0xe8,
  JUMP = 0xe9,
  JUMP_SHORT = 0xeb,

  INDIRECT = 0xff,
  BRANCH = 0x180
};

// The operations of ARITHMETIC_* and of INDIRECT.
enum { ADD = 0, AND = 4, SUBTRACT = 5, COMPARE = 7 };
enum { CALL_OPERAND = 2, JUMP_OPERAND = 4, PUSH_OPERAND = 6 };

typedef struct run {
  const st_jvm_view *view;
  const st_blob *blob;
  st_machine *machine;
  bool in_interpreter;
  bool branching; // it takes the branches that lead forwards
  st_outcome outcome;
  uintptr_t loop_end; // or it takes the next that leads this far, unless this is 0
} run;

void st_machine_init(st_machine *machine, const stacktick_registers *registers) {
  const ucontext_t *context = registers->ucontext;
  memset(machine->registers, 0, sizeof machine->registers);
  for (size_t i = 0; context && i < ST_X86_REGISTERS; i++)
    machine->registers[i] = st_x86_saved_register(context, i);
  machine->pc = registers->pc;
  machine->registers[ST_RSP] = machine->first_sp = registers->sp;
  machine->registers[ST_RBP] = registers->fp;
  machine->store_count = 0;
}

uintptr_t st_machine_load(const st_jvm_view *view, const st_machine *machine, uintptr_t address) {
  for (size_t i = machine->store_count; i--;)
    if (machine->stores[i].address == address)
      return machine->stores[i].value;
  return address - machine->first_sp < STACK_REACH ? st_peek(view->reader, address) : 0;
}

static uintptr_t plus(uintptr_t value, intptr_t offset) { return value ? value + offset : 0; }

static void store(st_machine *machine, uintptr_t address, uintptr_t value) {
  if (address) {
    machine->stores[machine->store_count].address = address;
    machine->stores[machine->store_count++].value = value;
  }
}

static void push(st_machine *machine, uintptr_t value) {
  machine->registers[ST_RSP] = plus(machine->registers[ST_RSP], -8);
  store(machine, machine->registers[ST_RSP], value);
}

static uintptr_t pop(const run *r) {
  uintptr_t *sp = &r->machine->registers[ST_RSP], value = st_machine_load(r->view, r->machine, *sp);
  *sp = plus(*sp, 8);
  return value;
}

static uintptr_t address_of(const run *r, const st_x86_instruction *in) {
  return plus(r->machine->registers[in->base], in->displacement);
}

static uintptr_t operand_of(const run *r, const st_x86_instruction *in) {
  return in->in_memory ? st_machine_load(r->view, r->machine, address_of(r, in))
                       : r->machine->registers[in->base];
}

// Follows the moves by which code handles stack pointers and return addresses.
static void move_data(const run *r, const st_x86_instruction *in) {
  st_machine *machine = r->machine;
  uintptr_t *registers = machine->registers, *target = &registers[in->base];
  unsigned opcode = in->opcode, operation = in->reg & 7;
  if ((opcode & ~7U) == PUSH) {
    push(machine, *target);
  } else if ((opcode & ~7U) == POP) {
    *target = pop(r);
  } else if (opcode == PUSH_DWORD || opcode == PUSH_BYTE || opcode == PUSH_FLAGS) {
    push(machine, 0);
  } else if (opcode == INDIRECT && operation == PUSH_OPERAND) {
    push(machine, operand_of(r, in));
  } else if (opcode == POP_FLAGS || opcode == POP_OPERAND) {
    pop(r);
  } else if ((opcode & ~7U) == MOVE_IMMEDIATE) {
    *target = 0;
  } else if (opcode == LOAD || opcode == LEA) {
    registers[in->reg] = !in->wide ? 0 : opcode == LEA ? address_of(r, in) : operand_of(r, in);
  } else if (opcode == STORE && !in->in_memory) {
    *target = in->wide ? registers[in->reg] : 0;
  } else if (opcode == STORE && in->wide && in->base == ST_RSP) {
    store(machine, address_of(r, in), registers[in->reg]);
  } else if ((opcode == ARITHMETIC_BYTE || opcode == ARITHMETIC_DWORD) && !in->in_memory &&
             operation != COMPARE) {
    *target = !in->wide               ? 0
              : operation == ADD      ? plus(*target, in->immediate)
              : operation == SUBTRACT ? plus(*target, -in->immediate)
              : operation == AND      ? *target & (uintptr_t)in->immediate
                                      : 0;
  } else if (opcode < 0x38 && (opcode & 5) == 1 && (opcode & 2 || !in->in_memory)) {
    registers[opcode & 2 ? in->reg : in->base] = 0; // arithmetic with a second operand
  }
}

static bool end_with(run *r, st_outcome outcome) {
  r->outcome = outcome;
  return false;
}

static bool leave_to(run *r, uintptr_t pc) {
  r->machine->pc = pc;
  return end_with(r, pc && r->machine->registers[ST_RSP] ? ST_FRAME_LEFT : ST_FRAME_LOST);
}

// A method's frame is whole when it calls code that has a frame, which may never return.
static bool call(run *r, uintptr_t target) {
  st_blob callee;
  if (r->blob->is_method && st_blob_find(r->view, target, &callee) &&
      (callee.is_method || callee.frame_size))
    return end_with(r, ST_FRAME_WHOLE);
  for (unsigned i = 0; i < ST_X86_REGISTERS; i++)
    if (!(CALLEE_SAVED >> i & 1))
      r->machine->registers[i] = 0;
  return true;
}

static bool jump(run *r, uintptr_t target) {
  r->machine->pc = target;
  if (target >= r->blob->code_start && target < r->blob->code_end)
    return true;
  return r->in_interpreter ? end_with(r, ST_FRAME_WHOLE) : leave_to(r, pop(r));
}

static bool is_adapter(const run *r) {
  char name[4];
  return st_blob_name(r->view, r->blob, name, sizeof name) && strcmp(name, "I2C") == 0;
}

// Code that passes an exception on has moved its return address to rdx. Returns 0 if this is not
// it.
static uintptr_t thrown_to(const run *r) {
  uintptr_t rdx = r->machine->registers[ST_RDX];
  return st_code_heap_of(r->view, rdx) ? rdx : 0;
}

// The interpreter dispatches and invokes through memory, and returns through a register.
static bool jump_from_interpreter(run *r, const st_x86_instruction *in) {
  if (in->in_memory)
    return end_with(r, ST_FRAME_WHOLE);
  uintptr_t *registers = r->machine->registers;
  uintptr_t pc = registers[in->base] ? registers[in->base] : thrown_to(r);
  // An interpreted caller is found by rbp, so a lower bound for its stack pointer will do.
  if (!registers[ST_RSP] && st_in_interpreter(r->view, pc))
    registers[ST_RSP] = r->machine->first_sp + 8;
  return leave_to(r, pc);
}

static bool jump_indirect(run *r, const st_x86_instruction *in) {
  if (r->in_interpreter)
    return jump_from_interpreter(r, in);
  if (r->blob->is_method && r->blob->frame_size) // a switch
    return end_with(r, ST_FRAME_WHOLE);
  if (in->in_memory)
    return leave_to(r, pop(r));
  if (!is_adapter(r))
    return leave_to(r, thrown_to(r) ? thrown_to(r) : pop(r));
  // An adapter makes room for arguments, and hands the interpreter its caller's stack pointer.
  uintptr_t pc = pop(r);
  if (!st_in_interpreter(r->view, pc))
    r->machine->registers[ST_RSP] = r->machine->registers[ST_R13];
  return leave_to(r, pc);
}

// Every path keeps the stack in order. The interpreter branches over its rare cases, and compiled
// code branches to them.
static bool branch(run *r, uintptr_t target) {
  bool leaves_loop = r->loop_end && target >= r->loop_end;
  if (leaves_loop)
    r->loop_end = 0;
  return leaves_loop || (r->branching && target > r->machine->pc) ? jump(r, target) : true;
}

// Returns whether the run goes on.
static bool execute(run *r, const st_x86_instruction *in) {
  st_machine *machine = r->machine;
  unsigned opcode = in->opcode, operation = in->reg & 7;
  uintptr_t target = machine->pc + in->immediate;
  if ((opcode & ~15U) == BRANCH_SHORT || (opcode & ~15U) == BRANCH)
    return branch(r, target);
  if (opcode == JUMP || opcode == JUMP_SHORT) {
    r->branching |= in->immediate < 0 && !r->blob->is_method; // the way out of a stub's loop
    if (in->immediate < 0 && r->blob->is_method)
      r->loop_end = machine->pc;
    return jump(r, target);
  }
  if (opcode == CALL || (opcode == INDIRECT && operation == CALL_OPERAND))
    return call(r, opcode == CALL ? target : 0);
  if (opcode == INDIRECT && operation == JUMP_OPERAND)
    return jump_indirect(r, in);
  if (r->in_interpreter && (opcode == LEAVE || opcode == RETURN))
    return end_with(r, ST_FRAME_WHOLE);
  if (opcode == RETURN)
    return leave_to(r, pop(r));
  if (opcode == LEAVE) {
    machine->registers[ST_RSP] = machine->registers[ST_RBP];
    machine->registers[ST_RBP] = pop(r);
  } else {
    move_data(r, in);
  }
  return true;
}

// Fails at a trap too, such as follows a call that does not return.
static bool fetch(const run *r, st_x86_instruction *instruction) {
  uint8_t code[STACKTICK_DECODER_READS] = {0};
  stacktick_instruction raw;
  uintptr_t pc = r->machine->pc, left = r->blob->code_end - pc;
  if (pc >= r->blob->code_end)
    return false;
  bool read = left >= 16 ? stacktick_read(r->view->lasting, pc, code, 16)
                         : stacktick_read(r->view->lasting, pc, code, left);
  if (!read || !stacktick_decode(code, &raw))
    return false;
  *instruction = st_x86_operands(&raw);
  return true;
}

// A method's intrinsics and barriers push words for a while, and a run may give up among them. So
// its frame is whole at the highest stack pointer since the prologue made it.
static uintptr_t whole_level(const st_blob *blob, uintptr_t level, uintptr_t from, uintptr_t to) {
  bool prologue = from - to == blob->frame_size - 8 || from - to == blob->frame_size - 16;
  return !blob->is_method || to > level || (prologue && to != from) ? to : level;
}

st_outcome st_run_ahead(const st_jvm_view *view, const st_blob *blob, st_machine *machine) {
  bool in_interpreter = st_in_interpreter(view, machine->pc);
  run r = {view, blob, machine, in_interpreter, in_interpreter, ST_FRAME_WHOLE};
  int patience = blob->is_method || in_interpreter ? QUIET_STEPS : 2 * QUIET_STEPS;
  uintptr_t *sp = &machine->registers[ST_RSP], level = *sp;
  st_x86_instruction instruction;
  for (int steps = 0, quiet = 0, at_level = 0;
       steps < MAX_STEPS && quiet < patience && at_level < patience; steps++) {
    if (machine->store_count == ST_MACHINE_STORES || !fetch(&r, &instruction))
      break;
    uintptr_t from = *sp, last_level = level;
    machine->pc += instruction.length;
    if (!execute(&r, &instruction))
      return r.outcome;
    level = whole_level(blob, level, from, *sp);
    quiet = *sp == from ? quiet + 1 : 0;
    at_level = level == last_level ? at_level + (*sp == level) : 0;
  }
  *sp = level;
  return ST_FRAME_WHOLE;
}
