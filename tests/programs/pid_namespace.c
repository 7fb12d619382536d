// Enters a PID namespace with a bare clone(), as sandboxes do, and starts workers in it.
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum { NOT_ALLOWED = 77 };

int main(int argc, char **argv) {
  if (argc > 1) {
    marker_work(100000000);
    return 0;
  }
  long first = syscall(SYS_clone, CLONE_NEWUSER | CLONE_NEWPID | SIGCHLD, 0, 0, 0, 0);
  if (first < 0)
    return NOT_ALLOWED;
  if (first == 0) {
    posix_spawn(NULL, argv[0], NULL, NULL, (char *[]){argv[0], "work", NULL}, environ);
    if (fork() == 0)
      marker_work(100000000);
  }
  while (wait(NULL) > 0)
    continue;
  return 0;
}
