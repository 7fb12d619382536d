// Remembers which code walkers have described to a ring's reader. It may forget, which costs a
// second description; it must not remember code that other code has replaced in the reader's map.
#pragma once

#include "core/ring.h"
#include "unwind/walk.h"

enum { ST_KNOWN_SETS = 8192, ST_KNOWN_WAYS = 4 };

typedef struct st_known_entry {
  _Atomic uint64_t key; // 0 in a free entry
  _Atomic uint32_t start, length;
} st_known_entry;

typedef struct st_known_table {
  _Atomic uint64_t longest;
  _Alignas(64) st_known_entry sets[ST_KNOWN_SETS][ST_KNOWN_WAYS];
} st_known_table;

// All zeros knows nothing. Any number of threads may use it at once.
typedef struct st_known_code {
  st_known_table tables[2];        // for single addresses, which come in crowds, and for ranges
  _Atomic uint64_t first_asked_ns; // tells this table from an earlier one at the same address
} st_known_code;

void st_known_code_forget(st_known_code *known, uint64_t start, uint64_t length);

// Serves one walk.
typedef struct st_ring_describer {
  st_describer describer;
  st_known_code *known;
  const st_channel *channel;
  bool failed; // a description did not fit, so the walk's sample must be dropped
  uint32_t generation;
} st_ring_describer;

st_ring_describer st_ring_describer_make(st_known_code *known, const st_channel *channel);
