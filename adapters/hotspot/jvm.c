#include "hotspot/jvm.h"

#include <string.h>

st_jvm_view st_jvm_view_of(st_jvm *jvm, stacktick_walk *walk) {
  return (st_jvm_view){.jvm = jvm,
                       .layout = &jvm->layout,
                       .walk = walk,
                       .reader = walk->reader,
                       .lasting = jvm->direct ? jvm->direct : walk->reader,
                       .footprints =
                           &jvm->footprints[(unsigned)walk->thread_id % ST_JVM_FOOTPRINT_LISTS]};
}

void st_jvm_retrace(const st_jvm_view *view) {
  st_footprints *last = view->footprints;
  uint32_t count = __atomic_load_n(&last->count, __ATOMIC_RELAXED);
  for (uint32_t i = 0; i < count; i++)
    __builtin_prefetch((const void *)__atomic_load_n(&last->addresses[i], __ATOMIC_RELAXED));
  __atomic_store_n(&last->count, 0, __ATOMIC_RELAXED);
}

// UNSIGNED5: a byte of 192 or more is followed by another. From JDK 20, no byte is zero.
uint32_t st_jvm_take_number(const st_jvm_view *view, st_bytes *bytes) {
  uint32_t excluded = view->layout->release >= 20, sum = 0;
  for (int i = 0; i < 5; i++) {
    uint32_t byte = st_bytes_take(bytes);
    sum += (byte - excluded) << 6 * i;
    if (byte < 192)
      break;
  }
  return sum;
}

bool st_jvm_read_symbol(const st_jvm_view *view, uintptr_t symbol, char *out, size_t size) {
  size_t length = symbol ? st_jvm_peek(view->reader, symbol + view->layout->symbol_length, 2) : 0;
  length = length < size ? length : size - 1;
  out[length] = 0;
  return length && stacktick_read(view->reader, symbol + view->layout->symbol_text, out, length);
}

bool st_jvm_symbol_is(const st_jvm_view *view, uintptr_t symbol, const char *text) {
  char found[40];
  return st_jvm_read_symbol(view, symbol, found, sizeof found) && strcmp(found, text) == 0;
}

uintptr_t st_jvm_pool_symbol(const st_jvm_view *view, uintptr_t pool, uint32_t index) {
  if (!index || index >= st_peek32(view->reader, pool + view->layout->pool_length))
    return 0;
  return st_peek(view->reader, pool + view->layout->pool_header + index * sizeof(uintptr_t));
}
