// Works above a buffer that it never uses, whose pages the kernel cannot copy for a perf sample.
#include "work.h"

__attribute__((noinline)) static void with_buffer(void) {
  char buffer[40 << 10];
  marker_work(500000000);
  __asm__ volatile("" : : "r"(buffer));
}

// The loader and libc have used the first pages below main.
int main(void) {
  char used_before[16 << 10];
  with_buffer();
  __asm__ volatile("" : : "r"(used_before));
  return 0;
}
