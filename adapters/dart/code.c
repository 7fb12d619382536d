#include "dart/code.h"

enum { INSTRUCTIONS_SIZE = 8, INSTRUCTIONS_PAYLOAD = 16, HINT_SPAN = 32, HINT_REACH = 512 };

static size_t instructions_size(st_dart_heap heap, st_dart_object instructions) {
  uint32_t word = st_dart_field(heap, instructions, INSTRUCTIONS_SIZE);
  size_t object_size = st_dart_size(heap, instructions);
  if (!object_size)
    return word >> __atomic_load_n(&heap.dart->size_bit, __ATOMIC_RELAXED) & 0x3fffffff;
  return object_size - INSTRUCTIONS_PAYLOAD;
}

// The two flags beside the size have been on either side of it. A small object shows which.
static void learn_size_bit(st_dart_heap heap, st_dart_object instructions) {
  size_t object_size = st_dart_size(heap, instructions);
  if (!heap.dart->has_lines && object_size >= 128 &&
      (st_dart_field(heap, instructions, INSTRUCTIONS_SIZE) & 0x3fffffff) < object_size)
    __atomic_store_n(&heap.dart->size_bit, 0, __ATOMIC_RELAXED);
}

st_dart_code st_dart_code_holding(st_dart_heap heap, st_dart_object candidate, uintptr_t address) {
  st_dart_object instructions = st_dart_field(heap, candidate, ST_DART_CODE_INSTRUCTIONS);
  uintptr_t start = instructions - 1 + INSTRUCTIONS_PAYLOAD;
  // Among the class ids, Code comes after Script and before Instructions.
  if (!instructions || address - start >= 1 << 28 ||
      address - start >= instructions_size(heap, instructions) ||
      st_dart_class_id(heap, candidate) > st_dart_class_id(heap, instructions) ||
      st_dart_class_id(heap, candidate) <= ST_DART_SCRIPT)
    return (st_dart_code){0};
  learn_size_bit(heap, instructions);
  return (st_dart_code){candidate, start};
}

static uintptr_t *hint_for(st_dart *dart, uintptr_t address) {
  return &dart->code_near[address / HINT_SPAN % ST_DART_HINTS];
}

void st_dart_remember_code(st_dart_heap heap, st_dart_code code, uintptr_t address) {
  uintptr_t end = code.start + instructions_size(heap, code.start - INSTRUCTIONS_PAYLOAD + 1);
  uintptr_t near = address - code.start > HINT_REACH ? address - HINT_REACH : code.start;
  for (near &= -(uintptr_t)HINT_SPAN; near < end && near < address + HINT_REACH; near += HINT_SPAN)
    __atomic_store_n(hint_for(heap.dart, near), code.object, __ATOMIC_RELAXED);
}

st_dart_code st_dart_recall_code(st_dart_heap heap, uintptr_t address) {
  return st_dart_code_holding(heap, __atomic_load_n(hint_for(heap.dart, address), __ATOMIC_RELAXED),
                              address);
}
