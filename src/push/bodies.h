// Turns a profile into pprof bodies that are within Pyroscope's default limits: one, unless the
// profile has to be split by time.
#pragma once

#include <stacktick/profile.h>

// Is lent each body, with the part of the profile that it holds.
typedef void st_body_function(void *context, const stacktick_profile *part, const char *body,
                              size_t size);

stacktick_error st_push_bodies(const stacktick_profile *profile, st_body_function *take,
                               void *context, stacktick_failure *failure);
