// Starts a program with an environment whose pointers alone would not fit on the thread's stack.
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

#include "work.h"

enum { VARIABLES = 20000, STACK = 128 << 10, GUARD = 1 << 20 };
static char *environment[VARIABLES + 1];

static void *thread_main(void *unused) {
  marker_work(100000000);
  int status = -1;
  posix_spawn(NULL, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environment);
  wait(&status);
  printf("status %d\n", status);
  return unused;
}

int main(void) {
  for (int i = 0; i < VARIABLES; i++)
    environment[i] = "A=b";
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK);
  pthread_attr_setguardsize(&attributes, GUARD);
  pthread_t thread;
  pthread_create(&thread, &attributes, thread_main, NULL);
  return pthread_join(thread, NULL);
}
