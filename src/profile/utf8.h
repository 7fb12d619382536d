// UTF-8, whatever the locale of the program that we are in.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ST_REPLACEMENT_CHARACTER = 0xfffd };
#define ST_REPLACEMENT_TEXT "\xef\xbf\xbd"

// Returns the character at `*at`, which is before `end`, and moves past it. A byte that begins no
// valid character is one ST_REPLACEMENT_CHARACTER.
static inline uint32_t st_utf8_next(const char **at, const char *end) {
  const uint8_t *bytes = (const uint8_t *)(*at)++;
  if (bytes[0] < 0x80)
    return bytes[0];
  size_t more = bytes[0] >= 0xf0 ? 3 : bytes[0] >= 0xe0 ? 2 : 1;
  if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || more > (size_t)(end - *at))
    return ST_REPLACEMENT_CHARACTER;
  uint32_t character = bytes[0] & (0x3f >> more);
  for (size_t i = 1; i <= more; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return ST_REPLACEMENT_CHARACTER;
    character = character << 6 | (bytes[i] & 0x3f);
  }
  static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
  if (character < least[more] || character > 0x10ffff || (character & ~0x7ffU) == 0xd800)
    return ST_REPLACEMENT_CHARACTER;
  *at += more;
  return character;
}

// Separators and the marks that reorder text can disguise a line as well as an escape can.
static inline bool st_is_control(uint32_t c) {
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) ||
         (c >= 0x2066 && c <= 0x2069);
}
