// Fetches into the cache what naming a stack's frames is about to read. Signal-safe.
//
// Each frame leads to several objects, one through another, and the program has pushed most of
// them out of the cache. Asked for together, the misses overlap. A wrong guess costs only time.
#pragma once

#include "workspace.h"

// For the frame being visited and those that call it.
void st_v8_look_ahead(const stacktick_walk *walk, st_v8_workspace *workspace);
