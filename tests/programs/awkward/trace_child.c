// Traces a child of its own, as a debugger does, and counts its stops.
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

int main(int argc, char **argv) {
  marker_work(150000000);
  if (argc > 1)
    return 0;
  pid_t child = fork();
  if (child == 0) {
    ptrace(PTRACE_TRACEME, 0, NULL, NULL);
    marker_work(50000000);
    _exit(execl(argv[0], argv[0], "traced", NULL));
  }
  int status, stops = 0;
  for (; waitpid(child, &status, 0) == child && WIFSTOPPED(status); stops++)
    ptrace(PTRACE_CONT, child, NULL, NULL);
  printf("%d stops, status %d\n", stops, status);
  return 0;
}
