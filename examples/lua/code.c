// Reports each function's bytecode, name and lines as its chunk is loaded. New code replaces what
// it overlaps, and all code is reported, so nothing need be said when a function dies.
#include <stdlib.h>

#include "inside.h"
#include "profiling.h"

enum { OP_SETTABUP = 15, OP_SETFIELD = 18, OP_CLOSURE = 79 };

static int opcode(instruction i) { return i & 0x7f; }
static int operand_a(instruction i) { return i >> 7 & 0xff; }
static int operand_b(instruction i) { return i >> 16 & 0xff; }
static int operand_bx(instruction i) { return i >> 15; }
static bool stores_register(instruction i, int number) {
  return (opcode(i) == OP_SETTABUP || opcode(i) == OP_SETFIELD) && !(i >> 15 & 1) &&
         (int)(i >> 24) == number;
}

// A function has no name of its own, so it gets that of the variable or field that it is made for.
static const char *name_closure(const prototype *outer, int pc) {
  int target = operand_a(outer->code[pc]);
  instruction next = outer->code[pc + 1];
  const char *local = luaF_getlocalname(outer, target + 1, pc + 1);
  if (!local && stores_register(next, target))
    return (const char *)outer->constants[operand_b(next)].object + STRING_TEXT;
  return local ? local : "(anonymous)";
}

static void report(const prototype *function, const char *name) {
  stacktick_position *lines = calloc(function->code_count, sizeof *lines);
  size_t count = 0;
  for (int pc = 0; pc < function->code_count; pc++) {
    instruction each = function->code[pc];
    if (opcode(each) == OP_CLOSURE)
      report(function->inner[operand_bx(each)], name_closure(function, pc));
    int line = luaG_getfuncline(function, pc);
    if (lines && line > 0 && (!count || lines[count - 1].line != (uint32_t)line))
      lines[count++] = (stacktick_position){pc * sizeof each, line};
  }
  const char *source = function->source ? function->source + STRING_TEXT : "";
  const char *file = *source == '@' || *source == '=' ? source + 1 : NULL;
  stacktick_code_added(lua_vm,
                       &(stacktick_code){.struct_size = sizeof(stacktick_code),
                                         .start = (uintptr_t)function->code,
                                         .length = function->code_count * sizeof(instruction),
                                         .origin = {name, file, function->first_line},
                                         .language = STACKTICK_LANGUAGE_LUA,
                                         .tier = STACKTICK_TIER_INTERPRETED,
                                         .positions = lines,
                                         .position_count = count});
  free(lines);
}

__typeof__(lua_load) __real_lua_load, __wrap_lua_load;

int __wrap_lua_load(lua_State *L, lua_Reader reader, void *dt, const char *chunkname,
                    const char *mode) {
  stacktick_state outer = stacktick_state_enter(lua_thread, STACKTICK_STATE_COMPILING);
  int status = __real_lua_load(L, reader, dt, chunkname, mode);
  if (status == LUA_OK && stacktick_code_wanted(lua_vm))
    report(((const closure *)lua_topointer(L, -1))->function, "(main chunk)");
  stacktick_state_leave(lua_thread, outer);
  return status;
}
