// Works on two threads until its input ends, and starts a child for each line of it.
// A right profile shows marker_work under thread_main, and under in_child if it was given a line.
#include <pthread.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static void *thread_main(void *unused) {
  for (;;)
    marker_work(1000000);
  return unused;
}

__attribute__((noinline)) static void in_child(void) {
  marker_work(200000000);
  _exit(0);
}

int main(int argc, char **argv) {
  if (argc > 1 && argv[1][0] == 'u')
    prctl(PR_SET_DUMPABLE, 0);
  pthread_t thread;
  pthread_create(&thread, NULL, thread_main, NULL);
  setbuf(stdout, NULL);
  puts("ready");
  for (char line[16]; fgets(line, sizeof line, stdin); puts("done")) {
    if (fork() == 0)
      in_child();
    wait(NULL);
  }
  return 0;
}
