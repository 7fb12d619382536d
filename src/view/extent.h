// Finds the lines of a function from their indentation, since a profile knows only where it begins.
#pragma once

#include "profile/source_text.h"

typedef struct st_extent {
  uint32_t first, last; // both 0 for none
} st_extent;

// `sampled` spans the function's lines that have samples. It finds none when in doubt, as for a
// script's top level: what it returns must hold no other function's text.
st_extent st_find_extent(const st_source_text *text, const stacktick_function *function,
                         st_extent sampled);
