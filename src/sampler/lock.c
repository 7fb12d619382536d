#include "sampler/lock.h"

#include <pthread.h>

#include "capture/state.h"
#include "core/signals.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static st_signal_set holder_mask;
static ST_THREAD_LOCAL int depth;

void st_lock(void) {
  if (!depth) {
    st_signal_set mask = st_change_mask(SIG_BLOCK, ST_ALL_SIGNALS);
    pthread_mutex_lock(&mutex);
    holder_mask = mask;
  }
  depth++;
}

void st_unlock(void) {
  if (--depth)
    return;
  st_signal_set mask = holder_mask;
  pthread_mutex_unlock(&mutex);
  st_change_mask(SIG_SETMASK, mask);
}

void st_lock_reset_after_fork(void) { pthread_mutex_init(&mutex, NULL); }
