// flags: -static
// Executes its argument, with so many more that execve() itself takes a while. With any second
// argument, prints its effective user instead.
#include <stdio.h>
#include <unistd.h>

#include "work.h"

int main(int argc, char **argv) {
  static char *arguments[30000];
  if (argc > 2)
    return printf("%d %d %s\n", geteuid(), argc, environ[0]) < 0;
  for (size_t i = 0; i + 1 < sizeof arguments / sizeof *arguments; i++)
    arguments[i] = "x";
  marker_work(40000000);
  execve(argv[1], arguments, (char *[]){"KEPT=yes", NULL});
  return 1;
}
