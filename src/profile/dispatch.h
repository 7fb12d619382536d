// The frames that an interpreter spends on running managed functions and calling between them.
#pragma once

#include <stacktick/profile.h>

static inline bool st_is_managed(const stacktick_function *function) {
  return function->language != STACKTICK_LANGUAGE_NATIVE &&
         function->language != STACKTICK_LANGUAGE_KERNEL;
}

// Sets `folded` for each stack whose innermost frame is one, and has a managed caller to take its
// time. With `all_native`, any native frame counts as one. Returns false if memory runs out.
bool st_find_dispatch(const stacktick_profile *profile, bool all_native, bool *folded);
