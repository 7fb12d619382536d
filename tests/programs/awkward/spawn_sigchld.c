// Its SIGCHLD handler looks for the id that posix_spawn() has stored, however soon the child ends.
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static pid_t child;
static volatile sig_atomic_t ended, strangers;

static void on_child(int number) {
  (void)number;
  strangers += wait(NULL) != child;
  ended++;
}

int main(void) {
  marker_work(100000000);
  signal(SIGCHLD, on_child);
  for (int i = 0; i < 40; i++) {
    if (posix_spawn(&child, "/bin/true", NULL, NULL, (char *[]){"true", NULL}, environ))
      return 1;
    while (ended == i)
      usleep(200);
  }
  printf("%d strangers\n", strangers);
  return 0;
}
