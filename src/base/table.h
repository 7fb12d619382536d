// Arrays that may be large, and are read in no particular order. Such a one gets huge pages where
// the system grants them: faults and misses in the TLB otherwise take most of the time.
#pragma once

#include <stddef.h>

// Zeros for `count` items and one more. The caller frees it. NULL if memory runs out.
void *st_table(size_t count, size_t item_size);

// For a block of `size` bytes from malloc(), before it is written to. Returns it.
void *st_prefer_huge_pages(void *block, size_t size);
