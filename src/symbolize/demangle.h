// Turns symbols into the names that frames carry: qualified, with no parameters, return type,
// template arguments, hash, version or clone suffix.
#pragma once

#include "base/pool.h"

bool st_is_mangled(const char *symbol);

// These return a string of the pool's, or NULL if memory runs out.
const char *st_demangle(st_pool *pool, const char *symbol);

// For a C++ or Rust name that is already spelled as in source code.
const char *st_simplify_name(st_pool *pool, const char *name);
