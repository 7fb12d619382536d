#include "common/bytes.h"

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
