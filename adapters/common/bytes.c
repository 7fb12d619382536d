#include "common/bytes.h"

#include <string.h>

uint64_t st_mix_text(uint64_t hash, const char *text) {
  size_t length = text ? strlen(text) : 0;
  for (size_t at = 0; at < length; at += 8) {
    uint64_t word = 0;
    memcpy(&word, text + at, length - at < 8 ? length - at : 8);
    hash = st_mix(hash, word);
  }
  return st_mix(hash, length);
}

bool st_mix_memory(stacktick_reader *reader, uintptr_t address, size_t size, uint64_t *hash) {
  uint64_t words[32];
  *hash = st_mix(*hash, size);
  while (size) {
    size_t part = size < sizeof words ? size : sizeof words, count = (part + 7) / 8;
    words[count - 1] = 0;
    if (!stacktick_read(reader, address, words, part))
      return false;
    for (size_t i = 0; i < count; i++)
      *hash = st_mix(*hash, words[i]);
    address += part;
    size -= part;
  }
  return true;
}

void st_bytes_init(st_bytes *bytes, stacktick_reader *reader, uintptr_t address, size_t size) {
  bytes->reader = reader;
  bytes->next = address;
  bytes->end = address + size;
  bytes->used = bytes->filled = 0;
  bytes->failed = bytes->end < address;
}

bool st_bytes_refill(st_bytes *bytes) {
  size_t left = bytes->end - bytes->next;
  size_t part = left < sizeof bytes->buffer ? left : sizeof bytes->buffer;
  if (bytes->failed || !part || !stacktick_read(bytes->reader, bytes->next, bytes->buffer, part)) {
    bytes->failed = true;
    return false;
  }
  bytes->next += part;
  bytes->used = 0;
  bytes->filled = part;
  return true;
}
