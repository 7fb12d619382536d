// Walks through untrusted bytes, for the property tests and the fuzzer.
#pragma once

#include "unwind/image.h"

// Takes `bytes` as an ELF file if they are one, and else as a .eh_frame section. They also serve as
// the program's memory. `bytes` is 8-byte aligned. Returns the number of frames found in all.
size_t walk_hostile_tables(const uint8_t *bytes, size_t size);
