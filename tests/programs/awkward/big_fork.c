// Forks with so many pages mapped that one fork outlasts a sampling period. A signal that arrives
// during a fork can restart it, for ever. A right profile shows marker_work under main.
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

int main(void) {
  const size_t size = 256 << 20;
  char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED || madvise(pages, size, MADV_NOHUGEPAGE))
    return 1;
  for (size_t at = 0; at < size; at += 4096)
    pages[at] = 1;
  int ended = 0;
  for (int i = 0; i < 5; i++) {
    pid_t child = fork();
    if (child == 0)
      _exit(0);
    ended += waitpid(child, NULL, 0) == child;
    marker_work(60000000);
  }
  printf("%d children ended\n", ended);
  return 0;
}
