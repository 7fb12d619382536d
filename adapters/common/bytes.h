// Reads a VM's memory through a reader. Signal-safe.
#pragma once

#include <stacktick/walker.h>

// These give 0 for memory that cannot be read.
static inline uintptr_t st_peek(stacktick_reader *reader, uintptr_t address) {
  uintptr_t word;
  return stacktick_read(reader, address, &word, sizeof word) ? word : 0;
}

static inline uint32_t st_peek32(stacktick_reader *reader, uintptr_t address) {
  uint32_t word;
  return stacktick_read(reader, address, &word, sizeof word) ? word : 0;
}

// Folds a value into a fingerprint.
static inline uint64_t st_mix(uint64_t hash, uint64_t value) {
  hash = (hash ^ value) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

// Where a fingerprint's code stands in the profile, at an address that no real code can have.
static inline uintptr_t st_address_of_key(uint64_t key) { return 1ULL << 55 | key >> 9; }

// Folds a string into a fingerprint. NULL counts as an empty one.
uint64_t st_mix_text(uint64_t hash, const char *text);

// Folds memory into a fingerprint. Returns false if it cannot be read.
bool st_mix_memory(stacktick_reader *reader, uintptr_t address, size_t size, uint64_t *hash);

// A range of memory, taken a byte at a time.
typedef struct st_bytes {
  stacktick_reader *reader;
  uintptr_t next, end; // what is not yet in the buffer
  uint32_t used, filled;
  bool failed; // a byte was unreadable, or past the end
  uint8_t buffer[256];
} st_bytes;

void st_bytes_init(st_bytes *bytes, stacktick_reader *reader, uintptr_t address, size_t size);
bool st_bytes_refill(st_bytes *bytes);

static inline bool st_bytes_left(const st_bytes *bytes) {
  return !bytes->failed && (bytes->used < bytes->filled || bytes->next < bytes->end);
}

// Gives 0 once the stream has failed.
static inline uint8_t st_bytes_take(st_bytes *bytes) {
  return bytes->used < bytes->filled || st_bytes_refill(bytes) ? bytes->buffer[bytes->used++] : 0;
}
