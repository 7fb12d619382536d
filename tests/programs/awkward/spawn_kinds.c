// Starts shells by fork+exec, vfork+exec, posix_spawn and system, and checks their exit statuses.
// A right profile shows the parent's marker_work under main, not overwritten by any child.
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static char *const command[] = {"sh", "-c", "exit 7", NULL};

static int exited_7(int status) { return WIFEXITED(status) && WEXITSTATUS(status) == 7; }

static int reap(pid_t pid) {
  int status;
  return pid > 0 && waitpid(pid, &status, 0) == pid && exited_7(status);
}

static int by_fork(void) {
  pid_t pid = fork();
  if (pid == 0) {
    execv("/bin/sh", command);
    _exit(127);
  }
  return reap(pid);
}

static int by_vfork(void) {
  pid_t pid = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork)
  if (pid == 0) {
    execv("/bin/sh", command);
    _exit(127);
  }
  return reap(pid);
}

static int by_spawn(void) {
  pid_t pid;
  return posix_spawn(&pid, "/bin/sh", NULL, NULL, command, environ) == 0 && reap(pid);
}

int main(void) {
  int forked = 0, vforked = 0, spawned = 0, shelled = 0;
  for (int i = 0; i < 20; i++) {
    marker_work(15000000);
    forked += by_fork();
    vforked += by_vfork();
    spawned += by_spawn();
    shelled += exited_7(system("exit 7"));
  }
  printf("fork %d vfork %d posix_spawn %d system %d\n", forked, vforked, spawned, shelled);
  return 0;
}
