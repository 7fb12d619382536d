#include "base/pool.h"

#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/macros.h"

enum { BLOCK_SIZE = 32 << 10 };

static const char *store(st_pool *pool, const void *bytes, size_t size) {
  size_t needed = ST_ROUND_UP(size + 1, 8);
  if (needed > pool->spare_size) {
    size_t block_size = ST_MAX(needed, BLOCK_SIZE);
    char *block = malloc(block_size);
    if (!block || !ST_PUSH(&pool->blocks, block)) {
      free(block);
      return NULL;
    }
    pool->spare = block;
    pool->spare_size = block_size;
  }
  char *copy = pool->spare;
  memcpy(copy, bytes, size);
  copy[size] = '\0';
  pool->spare += needed;
  pool->spare_size -= needed;
  return copy;
}

uint32_t st_pool_intern(st_pool *pool, const void *bytes, size_t size) {
  // Items with one hash take the keys that follow it.
  uint64_t key = XXH3_64bits(bytes, size);
  for (uint32_t index; (index = st_map_get(&pool->by_hash, key)) != ST_ABSENT; key++) {
    const st_pool_item *item = &pool->list.items[index];
    if (item->size == size && memcmp(item->bytes, bytes, size) == 0)
      return index;
  }
  uint32_t index = (uint32_t)pool->list.count;
  const char *copy = store(pool, bytes, size);
  if (!copy || !ST_RESERVE(&pool->list, 1) || !st_map_set(&pool->by_hash, key, index))
    return ST_ABSENT;
  pool->list.items[pool->list.count++] = (st_pool_item){copy, size};
  return index;
}

const char *st_pool_string(st_pool *pool, const char *string) {
  uint32_t index = st_pool_intern(pool, string, strlen(string));
  return index == ST_ABSENT ? NULL : pool->list.items[index].bytes;
}

void st_pool_deinit(st_pool *pool) {
  for (size_t i = 0; i < pool->blocks.count; i++)
    free(pool->blocks.items[i]);
  ST_FREE(&pool->blocks);
  ST_FREE(&pool->list);
  st_map_deinit(&pool->by_hash);
  *pool = (st_pool){0};
}
