#pragma once

#include <stacktick/adapter.h>

// The calling process, so that one function can look for a runtime from inside and from outside.
// Its reader loads directly: use it only on what a symbol names.
stacktick_target *st_target_self(void);
