// Works on a PTHREAD_STACK_MIN thread with about 512 bytes of stack left: no room for a signal
// frame. A right profile shows marker_work under thread_main.
#include <alloca.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#include "work.h"

static void *thread_main(void *arg) {
  pthread_attr_t attr;
  void *low;
  size_t size;
  pthread_getattr_np(pthread_self(), &attr);
  pthread_attr_getstack(&attr, &low, &size);
  pthread_attr_destroy(&attr);
  volatile char *filler = alloca((char *)&attr - (char *)low - 512);
  filler[0] = 1;
  marker_work(240000000);
  return filler[0] ? arg : NULL;
}

int main(void) {
  pthread_attr_t attr;
  pthread_t thread;
  void *result;
  pthread_attr_init(&attr);
  pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
  if (pthread_create(&thread, &attr, thread_main, "done"))
    return 1;
  pthread_join(thread, &result);
  puts(result);
  return 0;
}
