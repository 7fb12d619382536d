#pragma once

#include "heap.h"

enum { ST_V8_DEOPTIMIZER_FRAME_SIZE = 40 };

// The deoptimiser's entry takes the optimised frame off the stack before it calls C++, which breaks
// the chain of frames. This finds that frame's closure and caller, in the object that it passes on.
// Returns 0 if `frame` is not that entry's. Signal-safe.
st_v8_object st_v8_deoptimizer_caller(st_v8_heap *heap, const stacktick_registers *frame,
                                      stacktick_registers *caller);
