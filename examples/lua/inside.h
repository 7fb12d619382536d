// As much of Lua's private structures as a profiler reads. Lua installs no header for them.
#pragma once

#include <lua.h>
#include <stdint.h>

#if LUA_VERSION_NUM != 504 || LUA_VERSION_RELEASE_NUM < 50403
#error "these layouts are those of Lua 5.4.3 and later"
#endif

typedef uint32_t instruction;

typedef struct value {
  const void *object;
  uint8_t type;
} value;

enum { STRING_TEXT = 24 }; // where a string object's bytes begin

typedef struct prototype {
  void *next;
  uint8_t type, marked, parameter_count, is_vararg, stack_size;
  int upvalue_count, constant_count, code_count, line_count, inner_count, local_count,
      absolute_line_count, first_line, last_line;
  const value *constants;
  const instruction *code;
  const struct prototype *const *inner;
  const void *upvalues, *lines, *absolute_lines, *locals;
  const char *source; // a string object, or NULL in stripped code
} prototype;

typedef struct closure {
  void *header[3];
  const prototype *function;
} closure;

enum { CALL_IS_C = 2, CALL_IS_FRESH = 4 }; // a fresh call began a run of the interpreter

typedef struct call {
  const value *function, *top;
  const struct call *previous, *next;
  const instruction *saved_pc; // just past the last instruction that could call out or fail
  void *unused[2];
  int transfer;
  short result_count;
  unsigned short status;
} call;

typedef struct coroutine {
  void *header[4];
  const call *current;
} coroutine;

static inline const prototype *prototype_of(const value *function) {
  return ((const closure *)function->object)->function;
}

int luaG_getfuncline(const prototype *function, int pc);
const char *luaF_getlocalname(const prototype *function, int number, int pc);
