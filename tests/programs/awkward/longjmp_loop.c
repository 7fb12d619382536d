// Jumps out of nested calls two million times with longjmp and siglongjmp.
// A right profile shows marker_work under exactly six descend frames under main.
#include <setjmp.h>
#include <stdio.h>

#include "work.h"

static jmp_buf plain;
static sigjmp_buf masked;
static volatile int jumps;

__attribute__((noinline)) void descend(int depth) {
  if (depth > 0) {
    descend(depth - 1);
  } else if (jumps < 2000000) {
    marker_work(300);
    if (++jumps % 8)
      longjmp(plain, 1);
    siglongjmp(masked, 1);
  }
  __asm__ volatile(""); // Keeps the recursion from becoming a loop.
}

int main(void) {
  sigsetjmp(masked, 1);
  setjmp(plain);
  descend(5);
  printf("jumps %d\n", jumps);
  return 0;
}
