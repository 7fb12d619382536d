// LEB128 numbers, and the two ways in which the file makes them small.
#pragma once

#include <stdint.h>

#include "base/vector.h"

enum { ST_VARINT_SIZE = 10 };

typedef ST_VECTOR(uint8_t) st_bytes;

// Once a read fails, `bad` is set and all reads give 0.
typedef struct st_field_cursor {
  const uint8_t *at, *end;
  bool bad;
} st_field_cursor;

static inline uint8_t *st_varint_store(uint8_t *at, uint64_t value) {
  for (; value >= 0x80; value >>= 7)
    *at++ = (uint8_t)(value | 0x80);
  *at++ = (uint8_t)value;
  return at;
}

static inline uint64_t st_varint_refuse(st_field_cursor *cursor) {
  cursor->at = cursor->end;
  cursor->bad = true;
  return 0;
}

static inline uint64_t st_varint_next(st_field_cursor *cursor) {
  uint64_t value = 0;
  for (unsigned shift = 0; cursor->at != cursor->end && shift < 64; shift += 7) {
    uint8_t byte = *cursor->at++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  return st_varint_refuse(cursor);
}

static inline uint64_t st_varint_below(st_field_cursor *cursor, uint64_t bound) {
  uint64_t value = st_varint_next(cursor);
  return value < bound ? value : st_varint_refuse(cursor);
}

// For a number near the one before it: the difference, with its sign in the low bit.
static inline uint64_t st_step_encode(uint64_t *previous, uint64_t value) {
  uint64_t step = value - *previous;
  *previous = value;
  return step << 1 ^ -(step >> 63);
}

static inline uint64_t st_step_decode(uint64_t *previous, uint64_t code) {
  return *previous += code >> 1 ^ -(code & 1);
}

// For an index that is either old, or just past all those so far.
static inline uint64_t st_index_encode(uint64_t *unseen, uint64_t index) {
  if (index < *unseen)
    return index << 1 | 1;
  uint64_t skipped = index - *unseen;
  *unseen = index + 1;
  return skipped << 1;
}

static inline uint64_t st_index_decode(uint64_t *unseen, uint64_t code) {
  if (code & 1)
    return code >> 1;
  *unseen += (code >> 1) + 1;
  return *unseen - 1;
}
