// The sampled thread as the VM knows it.
#pragma once

#include "hotspot/jvm.h"

// Gives the walk the state of a collector's or compiler's thread, and now and then its Java name.
// Returns whether it may run Java code.
bool st_jvm_identify_thread(const st_jvm_view *view);

// The JavaThread whose stack holds the frame being visited, or 0.
uintptr_t st_jvm_find_thread(const st_jvm_view *view);
