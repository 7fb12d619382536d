// Four threads allocate and free blocks of mixed sizes, so samples land inside malloc's locks.
// A right profile shows marker_work, malloc and free under thread_main.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

static void *thread_main(void *arg) {
  void *slots[256] = {0};
  unsigned seed = (unsigned long)arg;
  for (int i = 0; i < 800000; i++) {
    seed = seed * 1103515245 + 12345;
    void **slot = &slots[seed >> 24];
    free(*slot);
    *slot = malloc(i % 4096 ? 1 + (seed >> 8) % 4000 : 300000);
    if (!*slot)
      abort();
    if (i % 1000 == 0)
      marker_work(50000);
  }
  for (int i = 0; i < 256; i++)
    free(slots[i]);
  return NULL;
}

int main(void) {
  pthread_t threads[4];
  for (long i = 0; i < 4; i++)
    if (pthread_create(&threads[i], NULL, thread_main, (void *)i))
      return 1;
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
  puts("done");
  return 0;
}
