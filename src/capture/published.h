// A pointer that handlers use without a lock, and that its owner can take back.
#pragma once

#include "core/futex.h"

typedef struct st_published {
  void *_Atomic pointer;
  _Atomic int users;
} st_published;

// Unless it returns NULL, st_published_release() must follow.
static inline void *st_published_acquire(st_published *published) {
  if (!atomic_load_explicit(&published->pointer, memory_order_relaxed))
    return NULL;
  published->users++;
  void *pointer = published->pointer;
  if (!pointer)
    published->users--;
  return pointer;
}

static inline void st_published_release(st_published *published) { published->users--; }

// Returns once nobody uses the pointer.
static inline void st_published_withdraw(st_published *published) {
  published->pointer = NULL;
  while (published->users)
    st_pause();
}
