// Measures the room for a process title as nginx, PostgreSQL, Redis and Perl do: the arguments, and
// the environment as far as it follows them without a gap.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

int main(int argc, char **argv) {
  marker_work(100000000);
  char *end = strchr(argv[argc - 1], '\0') + 1;
  for (char **entry = environ; *entry == end; entry++)
    end = strchr(end, '\0') + 1;
  printf("room for %td bytes\n", end - argv[0]);
  fflush(stdout);
  return argc == 1 && execl(argv[0], argv[0], "again", NULL);
}
