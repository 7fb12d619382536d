// Names of functions and their files. Signal-safe.
#pragma once

#include "dart/objects.h"

// Adds the name that a Dart stack trace would give. Returns false if `function` is no function.
bool st_dart_add_function_name(st_dart_heap heap, st_dart_object function, st_text *text);

// Names the stub that a Code object with this owner is.
void st_dart_add_stub_name(st_dart_heap heap, st_dart_object owner, st_text *text);

// Whether the VM made this to call another function: as a value, or through `dynamic`.
bool st_dart_only_forwards(st_dart_heap heap, st_dart_object function);

// 0 if it has none.
st_dart_object st_dart_script_of(st_dart_heap heap, st_dart_object function);

// Adds a path where the VM knows one, or else a URI such as `dart:core/list.dart`.
void st_dart_add_file(st_dart_heap heap, st_dart_object script, st_text *text);
