// Reads what V8 knows of a function and its script. Signal-safe.
#pragma once

#include "lines.h"
#include "positions.h"

// The function that a closure is an instance of. The closure itself may be a stale copy.
st_v8_object st_v8_shared_of(st_v8_heap *heap, st_v8_object closure);

// 0 for a builtin or a native function.
st_v8_object st_v8_script_of(st_v8_heap *heap, st_v8_object shared);

st_v8_object st_v8_bytecode_of(st_v8_heap *heap, st_v8_object shared);

// The bytecode that baseline code was made from.
st_v8_object st_v8_baseline_bytecode(st_v8_heap *heap, st_v8_object code);

// Differs between any two functions of one isolate that ever have one address. 0 with no script.
uint64_t st_v8_function_identity(st_v8_heap *heap, st_v8_object shared);

// Adds the name that V8's own tools show, and finds the offset of the function in its script.
bool st_v8_function_read(st_v8_heap *heap, st_v8_object shared, st_text *name, int32_t *start);

// Adds the script's name, which is a path or a URL, if it has one.
void st_v8_script_add_file(st_v8_heap *heap, st_v8_object script, st_text *file);

// What its `sourceMappingURL` comment says. Returns false if it has none.
bool st_v8_script_map_url(st_v8_heap *heap, st_v8_object script, st_v8_characters *url);

uint32_t st_v8_script_id(st_v8_heap *heap, st_v8_object script);

// A source map keeps a function's original name at the place of its generated one, which precedes
// the function's `start`. Returns that place; or else one that is no parameter's.
int32_t st_v8_name_offset(st_v8_heap *heap, st_v8_object script, const char *name, int32_t start);

// Both count from 1, and are 0 if they cannot be found.
void st_v8_script_locate(st_v8_heap *heap, st_v8_lines *lines, st_v8_object script, int32_t offset,
                         uint32_t *line, uint32_t *column);
