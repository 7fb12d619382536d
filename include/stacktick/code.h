// Layer 3: events that map addresses to generated code, be it machine code or bytecode.
//
// Any thread may send them. A sample is named by the code that held the address when it was
// taken, so report code before it runs and a move before the code runs in its new place.
#ifndef STACKTICK_CODE_H
#define STACKTICK_CODE_H

#include <stacktick/error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum stacktick_language {
  STACKTICK_LANGUAGE_NATIVE,
  STACKTICK_LANGUAGE_KERNEL,
  STACKTICK_LANGUAGE_OTHER,
  STACKTICK_LANGUAGE_JAVASCRIPT,
  STACKTICK_LANGUAGE_WEBASSEMBLY,
  STACKTICK_LANGUAGE_JAVA,
  STACKTICK_LANGUAGE_DART,
  STACKTICK_LANGUAGE_PYTHON,
  STACKTICK_LANGUAGE_LUA,
  STACKTICK_LANGUAGE_COUNT
} stacktick_language;

typedef enum stacktick_tier {
  STACKTICK_TIER_NONE,
  STACKTICK_TIER_INTERPRETED,
  STACKTICK_TIER_BASELINE,
  STACKTICK_TIER_OPTIMIZED,
  STACKTICK_TIER_STUB, // the VM's own glue
  STACKTICK_TIER_COUNT
} stacktick_tier;

// Code with equal origins is one function in a profile. Lines and columns count from 1, and 0
// means unknown. Strings are UTF-8; `file` may be NULL.
typedef struct stacktick_origin {
  const char *name, *file;
  uint32_t line, column;
} stacktick_origin;

// Holds from `offset` up to the next position's.
typedef struct stacktick_position {
  uint32_t offset;
  uint32_t line, column;
  uint32_t inlined; // 0 in the code's own function, or 1 + an index into stacktick_code.inlined
} stacktick_position;

typedef struct stacktick_inlined {
  stacktick_origin origin;
  uint32_t caller; // like stacktick_position.inlined
  uint32_t call_line, call_column;
} stacktick_inlined;

typedef struct stacktick_code {
  size_t struct_size; // sizeof(stacktick_code)
  // Any range below 2^56 that no other live code has. It replaces the code that it overlaps.
  uintptr_t start;
  size_t length;
  stacktick_origin origin;
  stacktick_language language;
  stacktick_tier tier;
  const stacktick_position *positions; // by rising offset
  size_t position_count;
  const stacktick_inlined *inlined;
  size_t inlined_count;
  // For code discovered late: the stacktick_now() since when it has been here, or 1 if no other
  // code has. Samples since then that found no code in this range get its name.
  uint64_t since;
} stacktick_code;

// A VM instance; see <stacktick/vm.h>.
typedef struct stacktick_vm {
  const int *listeners; // the library's own
} stacktick_vm;

// Whether anybody wants events now. Test it before gathering what an event needs.
static inline bool stacktick_code_wanted(const stacktick_vm *vm) {
  return __builtin_expect(__atomic_load_n(vm->listeners, __ATOMIC_ACQUIRE) != 0, 0);
}

STACKTICK_API stacktick_error stacktick_code_send_added(stacktick_vm *vm,
                                                        const stacktick_code *code);
STACKTICK_API stacktick_error stacktick_code_send_moved(stacktick_vm *vm, uintptr_t from,
                                                        uintptr_t to);
STACKTICK_API stacktick_error stacktick_code_send_removed(stacktick_vm *vm, uintptr_t start);

// These copy what they are given, take no lock and allocate nothing. If the recorder is behind
// they wait for it briefly; STACKTICK_FULL means that the event was lost, and counted.
static inline stacktick_error stacktick_code_added(stacktick_vm *vm, const stacktick_code *code) {
  return stacktick_code_wanted(vm) ? stacktick_code_send_added(vm, code) : STACKTICK_OK;
}

static inline stacktick_error stacktick_code_moved(stacktick_vm *vm, uintptr_t from, uintptr_t to) {
  return stacktick_code_wanted(vm) ? stacktick_code_send_moved(vm, from, to) : STACKTICK_OK;
}

static inline stacktick_error stacktick_code_removed(stacktick_vm *vm, uintptr_t start) {
  return stacktick_code_wanted(vm) ? stacktick_code_send_removed(vm, start) : STACKTICK_OK;
}

#ifdef __cplusplus
}
#endif
#endif
