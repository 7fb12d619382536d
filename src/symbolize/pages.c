#include "symbolize/pages.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
  LEAST_MAPPED = 64 << 10,
  LEAST_PREPARED = 16 << 10,
  POPULATE_WRITE = 23 // Linux 5.14's MADV_POPULATE_WRITE, which older C libraries lack
};

void *st_pages_create(size_t size) {
  if (size < LEAST_MAPPED)
    return calloc(size, 1);
  void *pages =
      mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return pages == MAP_FAILED ? NULL : pages;
}

void st_pages_destroy(void *pages, size_t size) {
  if (size < LEAST_MAPPED)
    free(pages);
  else if (pages)
    munmap(pages, size);
}

void st_pages_prepare(void *bytes, size_t size) {
  size_t into_page = (uintptr_t)bytes % getpagesize();
  if (size >= LEAST_PREPARED)
    madvise((char *)bytes - into_page, into_page + size, POPULATE_WRITE);
}
