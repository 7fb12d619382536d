// Decides from its file whether a program can take the agent. Safe after vfork.
#pragma once

#include "core/session.h"

typedef enum st_program_kind {
  ST_PROGRAM_MISSING,
  ST_PROGRAM_TAKES_AGENT,
  ST_PROGRAM_SELF_CONTAINED, // static, on another libc, or with a runtime that owns its signals
  ST_PROGRAM_PRIVILEGED
} st_program_kind;

// With `search`, a name without a slash is looked for on PATH.
st_program_kind st_program_inspect(const st_injection *injection, const char *path, bool search);
