#pragma once

#include <stacktick/adapter.h>

// The calling process, so that one function can look for a runtime from inside and from outside.
// Its reader loads directly: use it only on what a symbol names.
stacktick_target *st_target_self(void);

// Has `walker` visit every thread's stack from now on.
stacktick_error st_walk_every_thread(stacktick_walker walker, bool while_collecting);
