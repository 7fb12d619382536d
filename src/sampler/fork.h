#pragma once

#include <stdbool.h>

// From the first call on, a child of fork() has no sampler running and no feed. Returns false if
// memory runs out.
bool st_watch_forks(void);
