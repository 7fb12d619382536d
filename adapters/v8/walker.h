// The walker for every isolate of one process.
#pragma once

#include "workspace.h"

typedef struct st_v8_runtime {
  st_v8_layout layout;
  st_v8_workspaces *workspaces;
  stacktick_target *target; // for notes
  bool has_events;          // it is in this process, and can be asked for code events
  bool has_keys;
  bool distrusted; // its heap has turned out not to fit the layout
  bool wasm_noted;
} st_v8_runtime;

stacktick_walker st_v8_walker(st_v8_runtime *runtime);

// Says in the summary what is missing without a layout. Signal-safe.
void st_v8_note_unknown(st_v8_runtime *runtime);
