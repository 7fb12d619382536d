// flags: -ldl
// Loads a library, runs a shell command if given one, and spends 30 ms at each of the probes.
#include <dlfcn.h>
#include <stdlib.h>
#include <time.h>

#include "probe.h"

static OUTLINED void spin(const char *name, int line, int call_line) {
  (void)name, (void)line, (void)call_line;
  for (clock_t end = clock() + CLOCKS_PER_SEC * 30 / 1000; clock() < end;)
    for (volatile int i = 0; i < 100000; i++)
      continue;
}

int main(int count, char **arguments) {
  void *library = count > 1 ? dlopen(arguments[1], RTLD_NOW) : NULL;
  if (!library || (count > 2 && system(arguments[2]) != 0))
    return 1;
  void (*entry)(probe_function *) = dlsym(library, "visit");
  entry(spin);
  return 0;
}
