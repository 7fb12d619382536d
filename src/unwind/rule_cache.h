#pragma once

#include <stdatomic.h>

#include "unwind/rule.h"

enum { ST_CACHE_SET_BITS = 13, ST_CACHE_KEY_BITS = 50, ST_CACHE_ADDRESS_BITS = 48 };

// Shared by threads and signal handlers. An entry is one word, which holds a rule and all the bits
// of its key that its place does not imply, so it cannot be seen torn. All zeros is an empty cache.
typedef struct st_rule_cache {
  _Alignas(16) _Atomic uint64_t sets[1 << ST_CACHE_SET_BITS][2];
  _Atomic uint64_t keys_reserved;
} st_rule_cache;

_Static_assert(ST_CACHE_KEY_BITS + 1 - ST_CACHE_SET_BITS + ST_RULE_BITS <= 64, "an entry's size");

// Returns the first of `size` keys that are no address and were never given out, or 0 if none are
// left. Rules under them are never dropped: they are just never asked for again.
static inline uint64_t st_rule_cache_reserve(st_rule_cache *cache, uint64_t size) {
  const uint64_t first = 1ULL << ST_CACHE_ADDRESS_BITS, end = 1ULL << ST_CACHE_KEY_BITS;
  if (size > UINT32_MAX || atomic_load(&cache->keys_reserved) >= end)
    return 0;
  uint64_t key = first + atomic_fetch_add(&cache->keys_reserved, size + 1);
  return key + size < end ? key : 0;
}

// Each step of a walk waits for this, so for a return address it is one instruction. Neighbouring
// calls get neighbouring sets, and so a walk touches few cache lines and pages. The instructions of
// a tight loop would crowd one set, and are spread out.
static inline size_t st_rule_cache_index(uint64_t key, bool interrupted) {
  return (interrupted ? key ^ (key & 15) << 4 : key) >> 4 & ((1 << ST_CACHE_SET_BITS) - 1);
}

static inline _Atomic uint64_t *st_rule_cache_set(st_rule_cache *cache, uint64_t key,
                                                  bool interrupted) {
  return (_Atomic uint64_t *)((char *)cache->sets + st_rule_cache_index(key, interrupted) * 16);
}

static inline uint64_t st_rule_cache_tag(uint64_t key, bool interrupted) {
  return key >> (ST_CACHE_SET_BITS + 4) << 5 | (interrupted ? 16 : 0) | (key & 15);
}

static inline st_rule st_rule_cache_get(st_rule_cache *cache, uint64_t key, bool interrupted) {
  _Atomic uint64_t *set = st_rule_cache_set(cache, key, interrupted);
  uint64_t tag = st_rule_cache_tag(key, interrupted);
  uint64_t entry = atomic_load_explicit(&set[0], memory_order_acquire);
  if (ST_UNLIKELY(entry >> ST_RULE_BITS != tag)) {
    entry = atomic_load_explicit(&set[1], memory_order_acquire);
    if (entry >> ST_RULE_BITS != tag)
      return ST_RULE_UNKNOWN;
  }
  return entry & ((1U << ST_RULE_BITS) - 1);
}

// Interrupted addresses are many and seldom recur, so they never displace a set's first entry.
static inline void st_rule_cache_put(st_rule_cache *cache, uint64_t key, bool interrupted,
                                     st_rule rule) {
  if (key >> ST_CACHE_KEY_BITS)
    return;
  _Atomic uint64_t *set = st_rule_cache_set(cache, key, interrupted);
  uint64_t entry = st_rule_cache_tag(key, interrupted) << ST_RULE_BITS | rule, first = 0;
  if (!interrupted)
    entry = atomic_exchange(&set[0], entry);
  else if (atomic_compare_exchange_strong(&set[0], &first, entry))
    return;
  if (entry)
    atomic_store_explicit(&set[1], entry, memory_order_release);
}
