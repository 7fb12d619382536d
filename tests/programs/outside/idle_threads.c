// Keeps as many threads waiting as its argument says, until its input ends.
// A right wall-clock profile gives each of them as much time as the main thread.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_barrier_t started;

__attribute__((noinline)) static void *idling(void *unused) {
  pthread_barrier_wait(&started);
  pause();
  return unused;
}

int main(int argc, char **argv) {
  long count = strtol(argv[argc - 1], NULL, 10);
  pthread_barrier_init(&started, NULL, (unsigned)count + 1);
  for (pthread_t thread; count > 0; count--)
    if (pthread_create(&thread, NULL, idling, NULL))
      return 1;
  pthread_barrier_wait(&started);
  puts("ready");
  fflush(stdout);
  return getchar() != EOF;
}
