#include "record/thread.h"

#include <signal.h>

#include "core/macros.h"
#include "core/timespec.h"

bool st_start_thread(pthread_t *thread, const char *name, void *(*run)(void *), void *context) {
  sigset_t all, before;
  sigfillset(&all);
  sigdelset(&all, SIGBUS);
  sigdelset(&all, SIGSEGV);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  bool started = pthread_create(thread, NULL, run, context) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (started)
    pthread_setname_np(*thread, name);
  return started;
}

uint64_t st_cpu_ns_of(pthread_t thread) {
  clockid_t clock;
  struct timespec time = {0};
  if (pthread_getcpuclockid(thread, &clock) == 0)
    clock_gettime(clock, &time);
  return st_nanoseconds(time);
}
