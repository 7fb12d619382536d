#include "base/table.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LEAST_HUGE_SIZE = 4 << 20 };

void *st_prefer_huge_pages(void *block, size_t size) {
  if (block && size >= LEAST_HUGE_SIZE) {
    // Advice on part of a mapping would split it, and realloc() could no longer move it whole.
    size_t before = (uintptr_t)block % (size_t)getpagesize();
    madvise((char *)block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
  }
  return block;
}

void *st_table(size_t count, size_t item_size) {
  return st_prefer_huge_pages(calloc(count + 1, item_size), count * item_size);
}
