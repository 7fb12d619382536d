// Named profiles. Each is the engine's segments from its start on, and a start begins a new one.
#pragma once

#include <stacktick/profiler.h>

#include "export/stream.h"
#include "profiler/engine.h"

typedef struct st_running_profile {
  char *name;
  uint64_t first_segment;
  st_stream *stream; // NULL for one that is kept in memory
  stacktick_failure stream_failure;
} st_running_profile;

// One thread at a time may make the calls below. They take the engine's mutex themselves.
typedef struct st_profiles {
  st_engine engine;
  size_t keep_samples;
  ST_VECTOR(st_running_profile) running;
} st_profiles;

stacktick_error st_profiles_create(const stacktick_profiler_options *options,
                                   st_profiles **profiles, stacktick_failure *failure);
// None may be running.
void st_profiles_destroy(st_profiles *profiles);

stacktick_error st_profiles_set_sampling(st_profiles *profiles, bool sampling,
                                         stacktick_failure *failure);

// `format` is NULL for a profile that is kept in memory.
stacktick_error st_profiles_add(st_profiles *profiles, const char *name,
                                const st_stream_format *format, FILE *out,
                                stacktick_failure *failure);

// The result lasts until a profile is added or removed.
st_running_profile *st_profiles_find(st_profiles *profiles, const char *name);

stacktick_error st_profiles_get(st_profiles *profiles, const st_running_profile *running,
                                stacktick_profile **profile, stacktick_failure *failure);

// Fails only for a stream that could not be completed.
stacktick_error st_profiles_remove(st_profiles *profiles, st_running_profile *running,
                                   stacktick_failure *failure);
