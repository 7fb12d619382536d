// Executes itself as often as its argument says, eight at a time, as a build starts compilers.
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

enum { AT_ONCE = 8 };

int main(int argc, char **argv) {
  if (argc == 1) {
    marker_work(1500000);
    return 0;
  }
  long count = strtol(argv[1], NULL, 10);
  for (long i = 0; i < count + AT_ONCE; i++) {
    int status = 0;
    pid_t child;
    if ((i >= AT_ONCE && (wait(&status) < 0 || status)) ||
        (i < count && posix_spawn(&child, argv[0], NULL, NULL, (char *[]){argv[0], NULL}, environ)))
      return 1;
  }
  return 0;
}
