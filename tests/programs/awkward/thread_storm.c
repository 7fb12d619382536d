// Creates and joins 6,000 threads, eight at a time, each living about 0.1 ms.
// A right profile shows marker_work under thread_main with most of the time.
#include <pthread.h>
#include <stdio.h>

#include "work.h"

static void *thread_main(void *arg) {
  marker_work(100000);
  return arg;
}

int main(void) {
  int joined = 0;
  for (int round = 0; round < 750; round++) {
    pthread_t threads[8];
    for (int i = 0; i < 8; i++)
      if (pthread_create(&threads[i], NULL, thread_main, NULL))
        return 1;
    for (int i = 0; i < 8; i++)
      joined += pthread_join(threads[i], NULL) == 0;
  }
  printf("joined %d\n", joined);
  return 0;
}
