// Names the JavaScript in a machine frame by reading V8's heap. Signal-safe.
#pragma once

#include "machine.h"
#include "workspace.h"

// A machine frame of generated code.
typedef struct st_v8_frame {
  stacktick_walk *walk;
  st_v8_workspace *workspace;
  bool built;                // the frame pointer is its own
  st_v8_registers registers; // if they can still be this frame's
} st_v8_frame;

// A slot at `offset` from the frame pointer, or 0 if it has not been filled yet.
static inline uintptr_t st_v8_slot(const st_v8_frame *frame, int offset) {
  const stacktick_walk *walk = frame->walk;
  uintptr_t address = walk->frame.fp + offset;
  return frame->built && address >= walk->frame.sp ? st_peek(walk->reader, address) : 0;
}

enum { ST_V8_CONTEXT_SLOT = -8, ST_V8_CLOSURE_SLOT = -16 };

typedef enum st_v8_finding {
  ST_V8_NO_CODE, // the pc is not in code on the heap
  ST_V8_STUB,    // it is in a stub or a regular expression
  ST_V8_JAVASCRIPT,
} st_v8_finding;

// For a pc outside the builtins. `named` becomes the frame to push, or 0 if it cannot be named.
st_v8_finding st_v8_name_compiled(const st_v8_frame *frame, stacktick_frame *named);

// For a pc in a builtin: the JavaScript function whose frame that works in, or 0.
stacktick_frame st_v8_name_host(const st_v8_frame *frame);

// The function alone, with no place in it; or 0 if it is not JavaScript.
stacktick_frame st_v8_name_closure(const st_v8_frame *frame, st_v8_object closure);
