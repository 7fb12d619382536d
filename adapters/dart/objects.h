// The VM's heap objects, as runtime/vm/raw_object.h lays them out with uncompressed pointers. What
// is here has held from Dart 2.18 to 3.12. Signal-safe.
#pragma once

#include "common/bytes.h"
#include "common/text.h"
#include "dart/runtime.h"

// A tagged pointer: the object's address plus one.
typedef uintptr_t st_dart_object;

typedef struct st_dart_heap {
  st_dart *dart;
  stacktick_reader *reader;
} st_dart_heap;

// The first class ids. Later ones shift from version to version.
enum {
  ST_DART_CLASS = 5,
  ST_DART_PATCH_CLASS = 6,
  ST_DART_FUNCTION = 7,
  ST_DART_CLOSURE_DATA = 9,
  ST_DART_SCRIPT = 12
};

enum {
  ST_DART_ARRAY_LENGTH = 16,
  ST_DART_ARRAY_DATA = 24,
  ST_DART_CODE_ENTRY_POINT = 8,
  ST_DART_CODE_INSTRUCTIONS = 48,
  ST_DART_CODE_OWNER = 56
};

// 0 if it cannot be read, which is no object either.
static inline uintptr_t st_dart_field(st_dart_heap heap, st_dart_object object, size_t offset) {
  return (object & 7) == 1 ? st_peek(heap.reader, object - 1 + offset) : 0;
}

static inline unsigned st_dart_class_id(st_dart_heap heap, st_dart_object object) {
  return (uint32_t)st_dart_field(heap, object, 0) >> (heap.dart->version < 219 ? 16 : 12);
}

// 0 for an object too large for its header to say.
static inline size_t st_dart_size(st_dart_heap heap, st_dart_object object) {
  return (st_dart_field(heap, object, 0) >> 8 & (heap.dart->version < 219 ? 255 : 15)) * 16;
}

static inline st_dart_object st_dart_element(st_dart_heap heap, st_dart_object array,
                                             size_t index) {
  return index < st_dart_field(heap, array, ST_DART_ARRAY_LENGTH) / 2
             ? st_dart_field(heap, array, ST_DART_ARRAY_DATA + index * sizeof array)
             : 0;
}
