#include "support/test.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t random_next(uint64_t *seed) {
  ++*seed;
  return XXH3_64bits(seed, sizeof *seed);
}

uint64_t random_below(uint64_t *seed, uint64_t bound) { return random_next(seed) % bound; }
