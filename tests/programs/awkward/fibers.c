// Switches 320,000 times among 16 makecontext fibers, each on its own 64 KiB guarded stack.
// A right profile shows marker_work under fiber_main, where the stack ends.
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "work.h"

enum { FIBERS = 16, GUARD = 4096, STACK = 65536 };
static ucontext_t scheduler, fibers[FIBERS];
static int turns;

static void fiber_main(int id) {
  for (;;) {
    marker_work(2000);
    turns++;
    swapcontext(&fibers[id], &scheduler);
  }
}

int main(void) {
  for (int i = 0; i < FIBERS; i++) {
    char *area = mmap(NULL, STACK + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(area + GUARD, STACK, PROT_READ | PROT_WRITE);
    getcontext(&fibers[i]);
    fibers[i].uc_stack = (stack_t){.ss_sp = area + GUARD, .ss_size = STACK};
    makecontext(&fibers[i], (void (*)(void))fiber_main, 1, i);
  }
  while (turns < 320000)
    swapcontext(&scheduler, &fibers[turns % FIBERS]);
  printf("turns %d\n", turns);
  return 0;
}
