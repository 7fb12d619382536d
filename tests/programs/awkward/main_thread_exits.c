// The main thread calls pthread_exit; the process must end when its one worker does.
// A right profile shows marker_work under thread_main, with names, though /proc/self/maps is empty.
#include <pthread.h>
#include <stdio.h>

#include "work.h"

static void *thread_main(void *arg) {
  marker_work(240000000);
  puts("worker done");
  return arg;
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, thread_main, NULL))
    return 1;
  pthread_exit(NULL);
}
