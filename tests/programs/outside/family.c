// Works, then forks a child that works and executes the program named, or else this one anew.
// A right profile shows marker_work under each of in_parent, in_child and after_exec.
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

#define STAGE(name, rounds)                                                                        \
  __attribute__((noinline)) static void name(void) {                                               \
    marker_work(rounds);                                                                           \
    __asm__ volatile("");                                                                          \
  }

STAGE(in_parent, 200000000)
STAGE(in_child, 200000001)
STAGE(after_exec, 200000002)

int main(int argc, char **argv) {
  if (strcmp(argv[0], "anew") == 0) {
    after_exec();
    return 0;
  }
  in_parent();
  if (fork() == 0) {
    in_child();
    execl(argv[argc - 1], "anew", NULL);
    _exit(1);
  }
  int status;
  return wait(&status) < 0 || status;
}
