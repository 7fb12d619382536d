// The bounds-checked cursor under the table parsers. A failed read gives zero, and sticks.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Bytes in our memory, and the address that the walked program has them at.
typedef struct st_span {
  const uint8_t *bytes;
  size_t size;
  uintptr_t address;
} st_span;

typedef struct st_scanner {
  const uint8_t *bytes;
  size_t at, end;
  uintptr_t address; // of bytes[0]
  bool failed;
} st_scanner;

static inline st_scanner st_scan(const st_span *span, size_t at) {
  bool outside = at > span->size;
  return (st_scanner){span->bytes, outside ? span->size : at, span->size, span->address, outside};
}

static inline void st_scan_fail(st_scanner *scanner) {
  scanner->at = scanner->end;
  scanner->failed = true;
}

static inline bool st_scan_skip(st_scanner *scanner, uint64_t size) {
  if (size > scanner->end - scanner->at) {
    st_scan_fail(scanner);
    return false;
  }
  scanner->at += size;
  return true;
}

// Ends the scanner `size` bytes from here.
static inline void st_scan_narrow(st_scanner *scanner, uint64_t size) {
  if (size > scanner->end - scanner->at)
    st_scan_fail(scanner);
  else
    scanner->end = scanner->at + size;
}

// `size` is a constant from 1 to 8. Both architectures are little-endian.
static inline __attribute__((always_inline)) uint64_t st_scan_fixed(st_scanner *scanner,
                                                                    size_t size) {
  uint64_t value = 0;
  if (st_scan_skip(scanner, size))
    __builtin_memcpy(&value, scanner->bytes + scanner->at - size, size);
  return value;
}

static inline uint64_t st_scan_leb128(st_scanner *scanner, bool is_signed) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64; shift += 7) {
    uint64_t byte = st_scan_fixed(scanner, 1);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80)
      return is_signed && byte >= 0x40 && shift < 57 ? value | ~0ULL << (shift + 7) : value;
  }
  st_scan_fail(scanner);
  return 0;
}

static inline uint64_t st_scan_unsigned(st_scanner *scanner) {
  return st_scan_leb128(scanner, false);
}

// In two's complement: sums and products of hostile values must wrap.
static inline uint64_t st_scan_signed(st_scanner *scanner) { return st_scan_leb128(scanner, true); }
