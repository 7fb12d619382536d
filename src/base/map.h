// A hash map from 64-bit keys to indexes. All zeros is an empty one.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ST_ABSENT UINT32_MAX

typedef struct __attribute__((packed, aligned(4))) st_map_entry {
  uint64_t key;
  uint32_t value; // ST_ABSENT in a free entry
} st_map_entry;

typedef struct st_map {
  st_map_entry *entries;
  size_t count, capacity;
} st_map;

static inline uint64_t st_pair(uint32_t high, uint32_t low) {
  return high * (UINT64_C(1) << 32) | low;
}

uint32_t st_map_get(const st_map *map, uint64_t key);

// Hides the cache miss of a look-up that is soon to come.
void st_map_prefetch(const st_map *map, uint64_t key);

// Returns the key's value, which becomes `value` if it had none; ST_ABSENT if memory runs out.
uint32_t st_map_intern(st_map *map, uint64_t key, uint32_t value);

// Returns false if memory runs out.
bool st_map_set(st_map *map, uint64_t key, uint32_t value);

// Makes room for `extra` more keys at once. Returns false if memory runs out.
bool st_map_reserve(st_map *map, size_t extra);

void st_map_remove(st_map *map, uint64_t key);
void st_map_deinit(st_map *map);
