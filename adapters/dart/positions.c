#include "dart/positions.h"

#include "dart/machine.h"

enum {
  CODE_INLINED_FUNCTIONS = 96,
  CODE_SOURCE_MAP = 104,
  JIT_CODE_STATE = 168,
  JIT_CODE_SIZE = 176
};
enum { JIT_FUNCTION_START = 96, JIT_FUNCTION_SIZE = 128, SCRIPT_LINE_STARTS = 24 };
enum { MAP_LENGTH = 8, MAP_DATA = 16, LIST_LENGTH = 16, LIST_DATA = 24 };
enum { SOURCE_MAP_CLASS = 25, UINT16_LIST_CLASS = 128, UINT32_LIST_CLASS = 136 };

// A source map is a program, run until it passes the address: see runtime/vm/code_descriptors.h.
enum { CHANGE_POSITION, ADVANCE, PUSH_FUNCTION, POP_FUNCTION, NULL_CHECK };
enum { NO_SOURCE = -1, PROLOGUE = -12, MOST_JUMPS = 4 };

// Seven bits to a byte, lowest first. The last byte has its top bit set, and holds the sign.
static int32_t take_number(st_bytes *map) {
  uint32_t number = 0;
  for (unsigned shift = 0; shift < 32; shift += 7) {
    uint32_t byte = st_bytes_take(map);
    if (byte >= 128)
      return (int32_t)(number | (byte - 192) << shift);
    number |= byte << shift;
  }
  map->failed = true;
  return 0;
}

int32_t st_dart_function_start(st_dart_heap heap, st_dart_object function) {
  return !heap.dart->precompiled && st_dart_size(heap, function) == JIT_FUNCTION_SIZE
             ? (int32_t)st_dart_field(heap, function, JIT_FUNCTION_START)
             : NO_SOURCE;
}

typedef struct map_state {
  struct {
    uint32_t function;
    int32_t current, last_known;
  } calls[ST_DART_MAX_INLINING];
  size_t top;
  uintptr_t end;    // of the instructions that `calls` hold for
  uintptr_t island; // where code with no position begins, if only a jump leads there
} map_state;

static bool run_map(st_dart_heap heap, st_dart_code code, uintptr_t address, map_state *state) {
  st_dart_object object = st_dart_field(heap, code.object, CODE_SOURCE_MAP);
  if (st_dart_class_id(heap, object) != SOURCE_MAP_CLASS)
    return false;
  st_bytes map;
  st_bytes_init(&map, heap.reader, object - 1 + MAP_DATA, st_dart_field(heap, object, MAP_LENGTH));
  bool jit = !heap.dart->precompiled;
  const int32_t initial = jit ? PROLOGUE : NO_SOURCE;
  *state = (map_state){.calls = {{0, initial, initial}}, .end = code.start};
  while (state->end <= address && st_bytes_left(&map)) {
    int32_t number = take_number(&map), operation = number & 7, argument = number >> 3;
    bool kept = state->top < ST_DART_MAX_INLINING;
    if (operation == CHANGE_POSITION && kept) {
      int32_t value = (int32_t)((uint32_t)state->calls[state->top].current + argument);
      state->calls[state->top].current = value;
      if (value >= 0 || !jit)
        state->calls[state->top].last_known = value;
    } else if (operation == ADVANCE) {
      if (!jit || !kept || state->calls[state->top].current >= 0)
        state->island = 0;
      else if (state->end != code.start && !st_dart_falls_into(heap.reader, state->end))
        state->island = state->end;
      state->end += argument;
    } else if (operation == PUSH_FUNCTION && ++state->top < ST_DART_MAX_INLINING) {
      state->calls[state->top].function = argument;
      state->calls[state->top].current = state->calls[state->top].last_known = initial;
    } else if (operation > NULL_CHECK || (operation == POP_FUNCTION && !state->top--)) {
      return false;
    }
  }
  return !map.failed && state->end > address;
}

size_t st_dart_positions_at(st_dart_heap heap, st_dart_code code, uintptr_t address, bool in_call,
                            st_dart_position positions[ST_DART_MAX_INLINING]) {
  map_state state;
  if (!run_map(heap, code, address, &state))
    return 0;
  // AOT maps are right only at the last byte of a call.
  if (heap.dart->precompiled && (!in_call || state.end != address + 1))
    return 0;
  // The JIT gives moves, jumps and most optimised arithmetic no position. They get that of the
  // last instruction with one on the way to them.
  for (int jumps = 0; state.island; jumps++) {
    address = jumps < MOST_JUMPS ? st_dart_find_jump(heap.reader, code.start, state.island) : 0;
    if (!address || !run_map(heap, code, address, &state))
      return 0;
  }

  size_t count = state.top < ST_DART_MAX_INLINING ? state.top + 1 : ST_DART_MAX_INLINING;
  st_dart_object inlined = st_dart_field(heap, code.object, CODE_INLINED_FUNCTIONS);
  for (size_t i = 0; i < count; i++) {
    st_dart_object function = i ? st_dart_element(heap, inlined, state.calls[i].function)
                                : st_dart_field(heap, code.object, ST_DART_CODE_OWNER);
    int32_t value = state.calls[i].last_known;
    positions[i] = (st_dart_position){
        function, value == PROLOGUE ? st_dart_function_start(heap, function) : value};
  }
  return count;
}

stacktick_position st_dart_locate(st_dart_heap heap, st_dart_object script, int32_t value) {
  if (value < 0 || heap.dart->precompiled)
    return (stacktick_position){.line = value < 0 ? 0 : value};
  st_dart_object starts = st_dart_field(heap, script, SCRIPT_LINE_STARTS);
  unsigned class_id = st_dart_class_id(heap, starts);
  size_t width = class_id == UINT16_LIST_CLASS ? 2 : class_id == UINT32_LIST_CLASS ? 4 : 0;
  stacktick_position found = {0};
  for (size_t low = 0, high = width ? st_dart_field(heap, starts, LIST_LENGTH) / 2 : 0;
       low < high;) {
    size_t middle = (low + high) / 2;
    uint32_t start = 0;
    if (!stacktick_read(heap.reader, starts - 1 + LIST_DATA + middle * width, &start, width))
      return (stacktick_position){0};
    if (start <= (uint32_t)value) {
      low = middle + 1;
      found = (stacktick_position){.line = low, .column = value - start + 1};
    } else {
      high = middle;
    }
  }
  return found;
}

stacktick_tier st_dart_tier(st_dart_heap heap, st_dart_object code) {
  if (heap.dart->precompiled)
    return STACKTICK_TIER_OPTIMIZED;
  if (st_dart_size(heap, code) != JIT_CODE_SIZE)
    return STACKTICK_TIER_NONE;
  return st_dart_field(heap, code, JIT_CODE_STATE) & 1 ? STACKTICK_TIER_OPTIMIZED
                                                       : STACKTICK_TIER_BASELINE;
}
