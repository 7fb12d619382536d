#include "sampler/fork.h"

#include <pthread.h>

#include "capture/descriptor_gate.h"
#include "sampler/lock.h"
#include "sampler/samplers.h"
#include "sampler/threads.h"
#include "sampler/vms.h"

static bool watching;

// No lock is taken before the fork, where it could deadlock with another library's handlers. So
// the child relies on nothing that a thread could have left half changed.
static void reset_child(void) {
  st_lock_reset_after_fork();
  st_gate_reset_after_fork();
  st_threads_reset_after_fork();
  st_samplers_reset_after_fork();
  st_vms_reset_after_fork();
}

static void register_handlers(void) {
  watching = pthread_atfork(st_gate_shut, st_gate_reopen, reset_child) == 0;
}

bool st_watch_forks(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_handlers);
  return watching;
}
