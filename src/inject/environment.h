// Puts the agent into a new program's environment, and takes it out again once it is in.
// Safe after vfork. A shell may replace getenv() and its kin, so none of them is used.
#pragma once

#include "core/session.h"

// The last entry of this name, which is the one that the loader heeds, or NULL.
char **st_environment_find(char *const *environment, const char *name);

// Whether a program started now could load the agent and reach the recorder.
bool st_injection_possible(const st_injection *injection);

// Calls `launch` with a copy of `environment` that loads the agent, and returns its result.
int st_environment_inject(const st_injection *injection, char *const *environment,
                          int (*launch)(void *context, char *const *environment), void *context);

// Returns the value of ST_SESSION_VARIABLE, or NULL, and leaves `environ` as it was meant to be.
// `agent` is the path that the agent was loaded by.
const char *st_environment_restore(const char *agent);
