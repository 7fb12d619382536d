// Works, then re-executes itself with an empty environment and works as much again.
// A right profile shows marker_work under main, before and after the exec.
#include <stdio.h>
#include <unistd.h>

#include "work.h"

int main(int argc, char **argv) {
  marker_work(120000000);
  puts(argc > 1 ? "after exec" : "before exec");
  if (argc > 1)
    return 0;
  fflush(stdout);
  execve("/proc/self/exe", (char *[]){argv[0], "again", NULL}, (char *[]){NULL});
  return 1;
}
