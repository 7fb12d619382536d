#include "hotspot/method.h"

#include "common/java_names.h"

enum { MAX_NAME = 768, WIDE_STEP = 0xff };

bool st_method_read(const st_jvm_view *view, uintptr_t address, st_method *method) {
  const st_jvm_layout *layout = view->layout;
  stacktick_reader *reader = view->reader;
  uintptr_t body = st_peek(reader, address + layout->method_body);
  uintptr_t pool = body ? st_peek(reader, body + layout->body_pool) : 0;
  uintptr_t holder = pool ? st_peek(reader, pool + layout->pool_class) : 0;
  if (!holder)
    return false;
  // A redefined class has a newer pool than its old methods.
  uintptr_t newest = st_peek(reader, holder + layout->class_pool);
  if (newest != pool && st_peek(reader, newest + layout->pool_class) != holder)
    return false;
  *method = (st_method){.pool = pool,
                        .holder = holder,
                        .body = body,
                        .bytecode = body + layout->body_header,
                        .bytecode_size = st_jvm_peek(reader, body + layout->body_code_size, 2)};
  if (st_jvm_peek(reader, body + layout->body_flags, 2) & layout->has_lines)
    method->lines = method->bytecode + method->bytecode_size;
  return true;
}

static uintptr_t name_of(const st_jvm_view *view, const st_method *method) {
  return st_jvm_pool_symbol(view, method->pool,
                            st_jvm_peek(view->reader, method->body + view->layout->body_name, 2));
}

bool st_method_is_named(const st_jvm_view *view, uintptr_t address, const char *name) {
  st_method method;
  return st_method_read(view, address, &method) &&
         st_jvm_symbol_is(view, name_of(view, &method), name);
}

static uint32_t take_signed(const st_jvm_view *view, st_bytes *bytes) {
  uint32_t folded = st_jvm_take_number(view, bytes);
  return folded >> 1 ^ -(folded & 1);
}

// The table holds steps in bytecode index and line, in no order.
static void find_lines(const st_jvm_view *view, const st_method *method, uint32_t wanted,
                       uint32_t *first, uint32_t *found) {
  *first = *found = 0;
  uintptr_t words = st_peek32(view->reader, method->body + view->layout->body_words);
  uintptr_t end = method->body + words * sizeof(uintptr_t);
  if (!method->lines || method->lines >= end)
    return;
  st_bytes bytes;
  st_bytes_init(&bytes, view->reader, method->lines, end - method->lines);
  uint32_t index = 0, line = 0, best = 0;
  for (uint8_t step; (step = st_bytes_take(&bytes));) {
    index += step == WIDE_STEP ? take_signed(view, &bytes) : step >> 3U;
    line += step == WIDE_STEP ? take_signed(view, &bytes) : step & 7U;
    if (!*first || line < *first)
      *first = line;
    if (index <= wanted && index >= best) {
      best = index;
      *found = line;
    }
  }
}

static uintptr_t prefetched(uintptr_t address) {
  __builtin_prefetch((const void *)address);
  return address;
}

bool st_method_locate(const st_jvm_view *view, const st_method *method, uint32_t index,
                      st_text *names, stacktick_origin *origin, uint32_t *line) {
  const st_jvm_layout *layout = view->layout;
  stacktick_reader *reader = view->reader;
  char class_name[MAX_NAME], word[MAX_NAME / 2];
  // These lie far apart, and are fetched together.
  __builtin_prefetch((const void *)method->lines);
  uintptr_t class_symbol = prefetched(st_peek(reader, method->holder + layout->class_name));
  uintptr_t name = prefetched(name_of(view, method));
  uintptr_t source = prefetched(st_jvm_pool_symbol(
      view, method->pool, st_jvm_peek(reader, method->pool + layout->pool_source, 2)));
  if (!st_jvm_read_symbol(view, class_symbol, class_name, sizeof class_name) ||
      !st_jvm_read_symbol(view, name, word, sizeof word))
    return false;
  st_java_add_class(names, class_name);
  st_text_add(names, ".");
  st_java_add_text(names, word);
  *origin = (stacktick_origin){.name = st_text_finish(names)};
  if (origin->name && st_jvm_read_symbol(view, source, word, sizeof word)) {
    st_java_add_source(names, class_name, word);
    if (!(origin->file = st_text_finish(names)))
      return false;
  }
  find_lines(view, method, index, &origin->line, line);
  return origin->name != NULL;
}
