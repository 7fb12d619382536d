// flags: -shared -fPIC -Wl,-z,now
// A library whose constructor changes the environment and sets up a crash handler, before the agent
// starts. Its realloc() always moves a block, as those of other allocators may.
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

enum { GUARD = 4096, STACK = 8192 };

void *realloc(void *ptr, size_t size) {
  void *moved = malloc(size);
  size_t old_size = malloc_usable_size(ptr);
  if (ptr && moved) {
    memcpy(moved, ptr, old_size < size ? old_size : size);
    explicit_bzero(ptr, old_size);
    free(ptr);
  }
  return moved;
}

static void on_signal(int number) {
  volatile char filler[3000];
  filler[0] = (char)number;
  SPIN(5000000 + filler[0]);
}

__attribute__((constructor)) static void set_up(void) {
  setenv("EARLY", "1", 1);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  char *stack = mmap(NULL, GUARD + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(stack + GUARD, STACK, PROT_READ | PROT_WRITE);
  sigaltstack(&(stack_t){.ss_sp = stack + GUARD, .ss_size = STACK}, NULL);
}

int main(void) {
  setenv("LATE", "1", 1);
  for (char **entry = environ; *entry; entry++)
    puts(*entry);
  for (int i = 0; i < 5; i++) {
    marker_work(30000000);
    raise(SIGUSR1);
  }
  return 0;
}
