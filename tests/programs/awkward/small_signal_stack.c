// Works in a handler on an 8 KiB alternate stack that has no room left for a second signal.
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>

#include "work.h"

enum { GUARD = 4096, STACK = 8192 };
static char *stack;
static volatile sig_atomic_t on_stack;

static void on_signal(int number) {
  volatile char filler[3000];
  filler[0] = (char)number;
  marker_work(5000000);
  on_stack += (char *)filler > stack && (char *)filler < stack + STACK;
}

int main(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  stack = (char *)mmap(NULL, GUARD + STACK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + GUARD;
  mprotect(stack, STACK, PROT_READ | PROT_WRITE);
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK}, NULL);
  marker_work(1);
  for (int i = 0; i < 10; i++) {
    marker_work(30000000);
    raise(SIGUSR1);
  }
  printf("on the stack %d times\n", on_stack);
  return 0;
}
