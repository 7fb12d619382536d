#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

// Starts a thread that takes no signals. `name` has at most 15 bytes.
bool st_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *context);

uint64_t st_cpu_ns_of(pthread_t thread);
