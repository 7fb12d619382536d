// Keeps as many threads waiting as its argument says, while the main thread sleeps for a second.
// A right wall-clock profile gives each of them that second, in idling.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((noinline)) static void *idling(void *unused) {
  pause();
  return unused;
}

__attribute__((noinline)) static int sleeping(void) { return sleep(1) != 0; }

int main(int argc, char **argv) {
  pthread_t thread;
  for (long left = strtol(argv[argc - 1], NULL, 10); left > 0; left--)
    if (pthread_create(&thread, NULL, idling, NULL))
      return 1;
  return sleeping();
}
