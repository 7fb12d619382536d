#pragma once

#include <stdint.h>

// Polls the main thread of this process's JVM for as long as it lives, from when it has started.
// `thread_count` is HotSpot's count of Java threads, or NULL. Only a build with a JDK has this.
void st_java_poll_when_started(const int32_t *thread_count);
