#include "record/thread.h"

#include <signal.h>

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
