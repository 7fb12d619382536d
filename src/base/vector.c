#include "base/vector.h"

#include <stdint.h>
#include <string.h>

#include "base/table.h"
#include "core/macros.h"

bool st_vector_grow(void *items, size_t *capacity, size_t count, size_t extra, size_t item_size) {
  if (extra > SIZE_MAX / 2 - count)
    return false;
  size_t wanted = ST_MAX(ST_MAX(count + extra, 2 * *capacity), 8);
  void *old;
  memcpy(&old, items, sizeof old);
  void *grown = reallocarray(old, wanted, item_size);
  if (!grown)
    return false;
  st_prefer_huge_pages(grown, wanted * item_size);
  memcpy(items, &grown, sizeof grown);
  *capacity = wanted;
  return true;
}
