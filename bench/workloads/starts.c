// Prints the median time to start and wait for a program, a forked child and a thread.
#include <pthread.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

extern char **environ;

enum { RUNS = 51 };

static double now_us(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void start_program(void) {
  pid_t child;
  if (posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environ) == 0)
    waitpid(child, NULL, 0);
}

static void start_child(void) {
  pid_t child = fork();
  if (child == 0)
    _exit(0);
  waitpid(child, NULL, 0);
}

static void *do_nothing(void *argument) { return argument; }

static void start_thread(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, do_nothing, NULL) == 0)
    pthread_join(thread, NULL);
}

static int by_value(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static void measure(const char *name, void (*start)(void)) {
  double times[RUNS];
  for (int run = 0; run < RUNS; run++) {
    double before = now_us();
    start();
    times[run] = now_us() - before;
  }
  qsort(times, RUNS, sizeof *times, by_value);
  printf("%s %.1f\n", name, times[RUNS / 2]);
}

int main(void) {
  // A profiler's own start is not what is measured.
  usleep(100000);
  measure("program", start_program);
  measure("child", start_child);
  measure("thread", start_thread);
  return 0;
}
