// The common unwind rules in 26 bits, and their cache.
#pragma once

#include <stdatomic.h>

#include "unwind/machine.h"
#include "unwind/memory.h"

// From the low bits up: the kind; the words from sp or fp up to the caller's sp; the words from
// there down to the return address, 0 if it is in the link register; and the words from that down
// to the caller's fp, 0 if fp is unchanged.
typedef uint32_t st_rule;

enum {
  ST_RULE_UNKNOWN,
  ST_RULE_ROOT,
  ST_RULE_CONTEXT_START, // a root whose address is its first instruction, not a return address
  ST_RULE_SIGNAL_RETURN,
  ST_RULE_COMPLEX,  // only the table's whole row can say it
  ST_RULE_NO_TABLE, // in a module, but not in its tables
  ST_RULE_FROM_SP,
  ST_RULE_FROM_FP,

  ST_RULE_SIZE_SHIFT = 3,
  ST_RULE_RETURN_SHIFT = ST_RULE_SIZE_SHIFT + ST_RULE_SIZE_BITS,
  ST_RULE_FP_SHIFT = ST_RULE_RETURN_SHIFT + ST_RULE_RETURN_BITS,
  ST_RULE_BITS = ST_RULE_FP_SHIFT + ST_RULE_FP_BITS
};

static inline unsigned st_rule_kind(st_rule rule) { return rule & 7; }

static inline bool st_rule_is_offsets(st_rule rule) {
  return st_rule_kind(rule) >= ST_RULE_FROM_SP;
}

static inline bool st_rule_field_fits(uint64_t bytes, int bits) {
  return bytes % 8 == 0 && bytes / 8 >> bits == 0;
}

// Takes the fields in bytes. Returns ST_RULE_COMPLEX if they do not fit.
static inline st_rule st_rule_make(unsigned kind, uint64_t size, uint64_t to_return,
                                   uint64_t to_fp) {
  if (!st_rule_field_fits(size, ST_RULE_SIZE_BITS) ||
      !st_rule_field_fits(to_return, ST_RULE_RETURN_BITS) ||
      !st_rule_field_fits(to_fp, ST_RULE_FP_BITS))
    return ST_RULE_COMPLEX;
  return kind | size / 8 << ST_RULE_SIZE_SHIFT | to_return / 8 << ST_RULE_RETURN_SHIFT |
         to_fp / 8 << ST_RULE_FP_SHIFT;
}

// fp points to the caller's fp, which the return address follows.
static inline st_rule st_rule_frame_pointer(void) {
  return st_rule_make(ST_RULE_FROM_FP, 16, 8, 8);
}

static inline uintptr_t st_rule_field(st_rule rule, int shift, int bits) {
  return (uintptr_t)(rule >> shift & ((1U << bits) - 1)) * 8;
}

// Turns `frame` into its caller, by a rule of offsets. Returns false if the stack cannot be read.
static inline __attribute__((always_inline)) bool
st_rule_apply(st_rule rule, stacktick_reader *reader, stacktick_registers *frame) {
  uintptr_t base = st_rule_kind(rule) == ST_RULE_FROM_FP ? frame->fp : frame->sp;
  uintptr_t sp = base + st_rule_field(rule, ST_RULE_SIZE_SHIFT, ST_RULE_SIZE_BITS);
  uintptr_t to_return =
      ST_HAS_LINK_REGISTER ? st_rule_field(rule, ST_RULE_RETURN_SHIFT, ST_RULE_RETURN_BITS) : 8;
  uintptr_t to_fp = st_rule_field(rule, ST_RULE_FP_SHIFT, ST_RULE_FP_BITS);
  uintptr_t pc = frame->lr, fp = frame->fp;
  if (to_return ? !st_read_word(reader, sp - to_return, &pc) : !pc)
    return false;
  // In an epilogue a table still names fp's slot after it is popped, and so below sp.
  uintptr_t fp_slot = sp - to_return - to_fp;
  if (to_fp && (fp_slot >= base || st_rule_kind(rule) == ST_RULE_FROM_FP) &&
      !st_read_word(reader, fp_slot, &fp))
    return false;
  *frame = (stacktick_registers){.pc = st_strip_signature(pc), .sp = sp, .fp = fp};
  return true;
}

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

// Neighbouring code gets neighbouring sets, so that a walk touches few cache lines and pages.
static inline _Atomic uint64_t *st_rule_cache_set(st_rule_cache *cache, uint64_t key) {
  return cache->sets[(key >> 3 ^ key >> (ST_CACHE_SET_BITS + 3)) & ((1 << ST_CACHE_SET_BITS) - 1)];
}

static inline uint64_t st_rule_cache_tag(uint64_t key, bool interrupted) {
  return key >> (ST_CACHE_SET_BITS + 3) << 4 | (uint64_t)interrupted << 3 | (key & 7);
}

static inline st_rule st_rule_cache_get(st_rule_cache *cache, uint64_t key, bool interrupted) {
  _Atomic uint64_t *set = st_rule_cache_set(cache, key);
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
  _Atomic uint64_t *set = st_rule_cache_set(cache, key);
  uint64_t entry = st_rule_cache_tag(key, interrupted) << ST_RULE_BITS | rule, first = 0;
  if (!interrupted)
    entry = atomic_exchange(&set[0], entry);
  else if (atomic_compare_exchange_strong(&set[0], &first, entry))
    return;
  if (entry)
    atomic_store_explicit(&set[1], entry, memory_order_release);
}
