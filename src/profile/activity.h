#pragma once

#include "profile/builder.h"

// V8 and Dart collect and compile on threads that belong to no isolate, and from outside a process
// their own state cannot be read in time. So this tells both from the C++ functions on each stack,
// once they have names. It also names the threads that older versions of Node leave unnamed.
void st_builder_find_activity(st_builder *builder);
