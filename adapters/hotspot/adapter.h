#pragma once

#include <stdbool.h>

// From now on, samples of this process get the frames of its JVM. Call it once, before the JVM has
// compiled anything. Returns false if its frames are not known.
bool st_hotspot_walk_this_process(void);
