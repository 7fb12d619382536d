// Keeps 500 threads alive at once; each works for about 2 ms in all, between barriers.
// A right profile shows marker_work under thread_main, spread over the threads.
#include <pthread.h>
#include <stdio.h>

#include "work.h"

#ifndef THREADS
#define THREADS 500
#endif

static pthread_barrier_t barrier;

static void *thread_main(void *arg) {
  for (int round = 0; round < 4; round++) {
    pthread_barrier_wait(&barrier);
    marker_work(400000);
  }
  return arg;
}

int main(void) {
  pthread_t threads[THREADS];
  int joined = 0;
  pthread_barrier_init(&barrier, NULL, THREADS);
  for (int i = 0; i < THREADS; i++)
    if (pthread_create(&threads[i], NULL, thread_main, NULL))
      return 1;
  for (int i = 0; i < THREADS; i++)
    joined += pthread_join(threads[i], NULL) == 0;
  printf("joined %d\n", joined);
  return 0;
}
