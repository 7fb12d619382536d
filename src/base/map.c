#include "base/map.h"

#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/table.h"

static size_t home_of(const st_map *map, uint64_t key) {
  return XXH3_64bits(&key, sizeof key) & (map->capacity - 1);
}

static st_map_entry *entry_for(const st_map *map, uint64_t key) {
  size_t at = home_of(map, key);
  while (map->entries[at].value != ST_ABSENT && map->entries[at].key != key)
    at = (at + 1) & (map->capacity - 1);
  return &map->entries[at];
}

static bool has_room(const st_map *map, size_t extra) {
  return map->count + extra <= map->capacity / 8 * 5;
}

bool st_map_reserve(st_map *map, size_t extra) {
  if (has_room(map, extra))
    return true;
  st_map grown = {.count = map->count, .capacity = 16};
  while (!has_room(&grown, extra))
    grown.capacity *= 2;
  size_t size = grown.capacity * sizeof *grown.entries;
  grown.entries = st_prefer_huge_pages(malloc(size), size);
  if (!grown.entries)
    return false;
  memset(grown.entries, 0xff, size);
  for (size_t i = 0; i < map->capacity; i++)
    if (map->entries[i].value != ST_ABSENT)
      *entry_for(&grown, map->entries[i].key) = map->entries[i];
  free(map->entries);
  *map = grown;
  return true;
}

static st_map_entry *claim(st_map *map, uint64_t key, uint32_t value) {
  if (!has_room(map, 1) && !st_map_reserve(map, 1))
    return NULL;
  st_map_entry *entry = entry_for(map, key);
  if (entry->value == ST_ABSENT) {
    *entry = (st_map_entry){key, value};
    map->count++;
  }
  return entry;
}

uint32_t st_map_get(const st_map *map, uint64_t key) {
  return map->count ? entry_for(map, key)->value : ST_ABSENT;
}

void st_map_prefetch(const st_map *map, uint64_t key) {
  if (map->count)
    __builtin_prefetch(&map->entries[home_of(map, key)]);
}

uint32_t st_map_intern(st_map *map, uint64_t key, uint32_t value) {
  st_map_entry *entry = claim(map, key, value);
  return entry ? entry->value : ST_ABSENT;
}

bool st_map_set(st_map *map, uint64_t key, uint32_t value) {
  st_map_entry *entry = claim(map, key, value);
  if (entry)
    entry->value = value;
  return entry;
}

void st_map_remove(st_map *map, uint64_t key) {
  if (st_map_get(map, key) == ST_ABSENT)
    return;
  size_t mask = map->capacity - 1, hole = (size_t)(entry_for(map, key) - map->entries);
  // Entries that probed past the hole move into it, so that no search stops short.
  for (size_t at = (hole + 1) & mask; map->entries[at].value != ST_ABSENT; at = (at + 1) & mask) {
    if (((at - home_of(map, map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
      map->entries[hole] = map->entries[at];
      hole = at;
    }
  }
  map->entries[hole].value = ST_ABSENT;
  map->count--;
}

void st_map_deinit(st_map *map) {
  free(map->entries);
  *map = (st_map){0};
}
