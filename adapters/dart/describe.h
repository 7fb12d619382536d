// Turns places in Dart code into frames. Signal-safe.
//
// The VM reports neither new code nor its end. So each place is described on first sight, at an
// address made from a key that other code at the same place would not have.
#pragma once

#include "dart/code.h"

// Pushes the frame for `key`, if it has one. Returns false if the place is yet to be described.
bool st_dart_push_known(stacktick_walk *walk, uint64_t key);

// Describes and pushes it. A `code` with no object is one of the VM's stubs.
void st_dart_push_new(st_dart_heap heap, stacktick_walk *walk, uint64_t key, st_dart_code code,
                      uintptr_t address);
