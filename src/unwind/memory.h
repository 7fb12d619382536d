// Reads of the walked program's memory.
#pragma once

#include <stacktick/walker.h>

#include "core/macros.h"

// A walk reads other functions' frames by design, and with junk registers anything at all.
#define ST_UNCHECKED_READS __attribute__((no_sanitize("address", "thread", "undefined")))

ST_UNCHECKED_READS static inline uintptr_t st_load_word(uintptr_t address) {
  typedef uintptr_t unaligned __attribute__((aligned(1), may_alias));
  return *(const unaligned *)address;
}

static inline bool st_read_word(stacktick_reader *reader, uintptr_t address, uintptr_t *word) {
  if (ST_LIKELY(address >= reader->start && address < reader->end &&
                reader->end - address >= sizeof *word)) {
    *word = st_load_word(address + reader->offset);
    return true;
  }
  uintptr_t fetched = 0; // so that the caller's variable can stay in a register
  bool readable = reader->read(reader, address, &fetched, sizeof fetched);
  *word = fetched;
  return readable;
}

ST_UNCHECKED_READS static inline void st_copy_unchecked(void *out, uintptr_t address, size_t size) {
  typedef uint64_t unaligned __attribute__((aligned(1), may_alias));
  size_t done = 0;
  for (; size - done >= 8; done += 8)
    *(unaligned *)((char *)out + done) = *(const volatile unaligned *)(address + done);
  for (; done < size; done++)
    ((char *)out)[done] = *(const volatile char *)(address + done);
}

// stacktick_read(), out of the sanitizers' sight.
static inline bool st_read(stacktick_reader *reader, uintptr_t address, void *out, size_t size) {
  if (address < reader->start || address >= reader->end || size > reader->end - address)
    return reader->read(reader, address, out, size);
  st_copy_unchecked(out, address + reader->offset, size);
  return true;
}
