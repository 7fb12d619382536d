#pragma once

#include <pthread.h>
#include <stdbool.h>

// Starts a thread that takes no signals. `name` has at most 15 bytes.
bool st_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *context);
