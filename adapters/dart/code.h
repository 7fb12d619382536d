// Finds the Code object that an address belongs to. Signal-safe.
#pragma once

#include "dart/objects.h"

typedef struct st_dart_code {
  st_dart_object object; // 0 if none was found
  uintptr_t start;       // of its instructions
} st_dart_code;

// JIT: `candidate`, if it is the Code object whose instructions hold `address`.
st_dart_code st_dart_code_holding(st_dart_heap heap, st_dart_object candidate, uintptr_t address);

// JIT: where neither a frame nor a register leads to the code, an earlier sample may have.
void st_dart_remember_code(st_dart_heap heap, st_dart_code code, uintptr_t address);
st_dart_code st_dart_recall_code(st_dart_heap heap, uintptr_t address);

// AOT: the index of a snapshot's instructions.
typedef struct st_dart_table {
  uintptr_t start, end, entries;
  st_dart_object code_objects;
} st_dart_table;

bool st_dart_find_table(st_dart_heap heap, uintptr_t group, st_dart_table *table);
st_dart_code st_dart_code_in_table(st_dart_heap heap, const st_dart_table *table,
                                   uintptr_t address);
