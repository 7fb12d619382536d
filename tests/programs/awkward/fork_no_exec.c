// Forks 20 children that do all the work and call exit, while another thread keeps allocating.
// A right profile shows marker_work under main in the children.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static atomic_int stop;

static void *thread_main(void *arg) {
  while (!stop) {
    void *volatile block = malloc(5000);
    free(block);
    usleep(200);
  }
  return arg;
}

int main(void) {
  pthread_t thread;
  int good = 0;
  if (pthread_create(&thread, NULL, thread_main, NULL))
    return 1;
  for (int i = 0; i < 20; i++) {
    int status;
    pid_t pid = fork();
    if (pid == 0) {
      marker_work(15000000);
      exit(i);
    }
    good += waitpid(pid, &status, 0) == pid && WIFEXITED(status) && WEXITSTATUS(status) == i;
  }
  stop = 1;
  pthread_join(thread, NULL);
  printf("good children %d\n", good);
  return 0;
}
