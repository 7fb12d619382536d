// Gives every thread the same alternate stack, which is enough for a handler that reports a crash.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "work.h"

enum { THREADS = 4 };
static char stack[65536];
static pthread_barrier_t all_set;

static void *thread_main(void *unused) {
  stack_t seen;
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  pthread_barrier_wait(&all_set);
  marker_work(80000000);
  sigaltstack(NULL, &seen);
  printf("%d %zu\n", seen.ss_sp == stack, seen.ss_size);
  pthread_barrier_wait(&all_set);
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  pthread_barrier_init(&all_set, NULL, THREADS);
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, thread_main, NULL);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  return 0;
}
