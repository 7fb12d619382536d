#pragma once

#include "hotspot/jvm.h"

// Returns false if this VM's frames are not known. Each architecture has its own.
bool st_jvm_make_walker(st_jvm *jvm, stacktick_walker *walker);
