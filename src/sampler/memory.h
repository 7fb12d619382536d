// The agent must stay out of the program's allocator, so the library maps what it needs.
#pragma once

#include <stddef.h>
#include <sys/mman.h>

// Zeroed pages that cost nothing until they are touched, or NULL.
static inline void *st_map_pages(size_t size) {
  void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  return pages == MAP_FAILED ? NULL : pages;
}

// How many ended threads' mappings are kept for new ones.
enum { ST_MAX_SPARES = 64 };
