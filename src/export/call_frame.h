// The DevTools protocol's CallFrame, which `cpuprofile` and `trace` share.
#pragma once

#include "base/pool.h"
#include "export/output.h"

#include <stacktick/profile.h>

// DevTools takes a time of 0 for none, so files begin at this one.
enum { ST_DEVTOOLS_START_US = 1000000 };

extern const stacktick_function st_root_function, st_idle_function;

// Writes the member `callFrame`. Returns false if memory runs out.
bool st_put_call_frame(st_output *out, st_pool *scripts, const stacktick_function *function);
