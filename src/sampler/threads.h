#pragma once

#include "capture/state.h"

enum { ST_HANDLER_STACK_SIZE = 256 << 10 };

// The attached threads, under st_lock().
extern st_thread *st_threads;

// A handle with its handler stack, for a thread that may not exist yet. NULL if memory runs out.
st_thread *st_thread_create(void);
// For one that no thread has adopted.
void st_thread_discard(st_thread *thread);

// Makes it the calling thread's, until that ends. Its stack bounds are set already.
stacktick_error st_thread_adopt(st_thread *thread);

// Makes the calling thread's handler stack its alternate signal stack. Returns whether it could.
bool st_thread_use_handler_stack(const st_thread *thread);

// From now on, ending threads leave their handles be and make no system call.
void st_threads_freeze(void);

void st_threads_reset_after_fork(void);
