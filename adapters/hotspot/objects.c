#include "hotspot/objects.h"

enum { MAX_SUPERS = 32, ARRAY_DATA = 4 };

static const struct {
  const char *holder, *name;
} fields[ST_JVM_FIELDS] = {
    [ST_THREAD_NAME] = {"java/lang/Thread", "name"},
    [ST_STRING_VALUE] = {"java/lang/String", "value"},
    [ST_STRING_CODER] = {"java/lang/String", "coder"},
    [ST_CONTINUATION_TAIL] = {"jdk/internal/vm/Continuation", "tail"},
    [ST_CHUNK_PARENT] = {"jdk/internal/vm/StackChunk", "parent"},
    [ST_CHUNK_SP] = {"jdk/internal/vm/StackChunk", "sp"},
    [ST_CHUNK_BOTTOM] = {"jdk/internal/vm/StackChunk", "bottom"},
};

static uintptr_t widen(const st_jvm_view *view, uintptr_t narrow, uintptr_t base, uintptr_t shift) {
  return narrow ? st_peek(view->reader, base) + (narrow << (st_peek32(view->reader, shift) & 31))
                : 0;
}

static size_t header_size(const st_jvm_view *view) {
  return st_jvm_flag(view, view->layout->compact_headers)  ? 8
         : st_jvm_flag(view, view->layout->narrow_classes) ? 12
                                                           : 16;
}

static uintptr_t class_of(const st_jvm_view *view, uintptr_t object) {
  const st_jvm_layout *layout = view->layout;
  size_t header = header_size(view);
  if (!object || header == 16)
    return object ? st_peek(view->reader, object + 8) : 0;
  uintptr_t narrow = header == 8 ? st_peek(view->reader, object) >> layout->compact_class_shift
                                 : st_peek32(view->reader, object + 8);
  return widen(view, narrow, layout->narrow_class_base, layout->narrow_class_shift);
}

// Up to JDK 20: six shorts for each field. The offset is in the last two, above a tag.
static uint32_t search_table(const st_jvm_view *view, uintptr_t table, uintptr_t pool,
                             const char *name) {
  uint16_t field[6];
  uint32_t count = st_peek32(view->reader, table) / 6;
  for (uint32_t i = 0; i < count; i++) {
    if (!stacktick_read(view->reader, table + ARRAY_DATA + i * sizeof field, field, sizeof field))
      break;
    if (st_jvm_symbol_is(view, st_jvm_pool_symbol(view, pool, field[1]), name))
      return ((uint32_t)field[5] << 16 | field[4]) >> 2;
  }
  return 0;
}

// From JDK 21: two counts, then five numbers for each field and one for each of three flags.
static uint32_t search_stream(const st_jvm_view *view, uintptr_t stream, uintptr_t pool,
                              const char *name) {
  enum { NAME, OFFSET = 2, FLAGS = 4, NUMBERS, FLAGS_WITH_A_NUMBER = 0x15 };
  st_bytes bytes;
  st_bytes_init(&bytes, view->reader, stream + ARRAY_DATA, st_peek32(view->reader, stream));
  uint32_t count = st_jvm_take_number(view, &bytes), field[NUMBERS];
  st_jvm_take_number(view, &bytes);
  for (; count && !bytes.failed; count--) {
    for (int i = 0; i < NUMBERS; i++)
      field[i] = st_jvm_take_number(view, &bytes);
    if (st_jvm_symbol_is(view, st_jvm_pool_symbol(view, pool, field[NAME]), name))
      return field[OFFSET];
    for (uint32_t flags = field[FLAGS] & FLAGS_WITH_A_NUMBER; flags; flags &= flags - 1)
      st_jvm_take_number(view, &bytes);
  }
  return 0;
}

static uint16_t find_offset(const st_jvm_view *view, uintptr_t holder, const char *name) {
  const st_jvm_layout *layout = view->layout;
  uintptr_t pool = st_peek(view->reader, holder + layout->class_pool);
  if (layout->class_field_stream)
    return search_stream(view, st_peek(view->reader, holder + layout->class_field_stream), pool,
                         name);
  if (layout->class_field_table)
    return search_table(view, st_peek(view->reader, holder + layout->class_field_table), pool,
                        name);
  return 0;
}

uintptr_t st_object_field(const st_jvm_view *view, uintptr_t object, st_java_field field) {
  // The holder's address, above the offset. The boot loader's classes are never unloaded.
  uint64_t *slot = &view->jvm->fields[field], known = __atomic_load_n(slot, __ATOMIC_RELAXED);
  uintptr_t holder = class_of(view, object);
  for (int i = 0; holder && i < MAX_SUPERS; i++) {
    if (!known && st_jvm_symbol_is(view, st_peek(view->reader, holder + view->layout->class_name),
                                   fields[field].holder)) {
      known = holder << 16 | find_offset(view, holder, fields[field].name);
      __atomic_store_n(slot, known, __ATOMIC_RELAXED);
    }
    if (holder == known >> 16)
      return (uint16_t)known ? object + (uint16_t)known : 0;
    holder = st_peek(view->reader, holder + view->layout->class_super);
  }
  return 0;
}

// ZGC keeps a colour in each reference. One with an old colour may lead to where its object was.
static uintptr_t uncolour(const st_jvm_view *view, uintptr_t reference, bool *current) {
  const st_jvm_layout *layout = view->layout;
  stacktick_reader *reader = view->reader;
  *current = true;
  if (!st_jvm_flag(view, layout->zgc) ||
      (layout->zgc_generational && !st_jvm_flag(view, layout->zgc_generational)))
    return reference;
  if (layout->zgc_shift && reference <= UINT16_MAX) // null has a colour too
    return 0;
  uintptr_t globals = st_peek(reader, layout->zgc_globals);
  *current = !(reference & st_peek(reader, st_peek(reader, globals + layout->zgc_bad_mask)));
  if (layout->zgc_shift)
    reference >>= st_peek(reader, st_peek(reader, globals + layout->zgc_shift)) & 63;
  return *current ? reference : 0;
}

bool st_object_follow(const st_jvm_view *view, uintptr_t object, st_java_field field,
                      uintptr_t *referent) {
  const st_jvm_layout *layout = view->layout;
  uintptr_t slot = st_object_field(view, object, field);
  bool current = slot != 0;
  if (!slot)
    *referent = 0;
  else if (st_jvm_flag(view, layout->narrow_objects))
    *referent = widen(view, st_peek32(view->reader, slot), layout->narrow_object_base,
                      layout->narrow_object_shift);
  else
    *referent = uncolour(view, st_peek(view->reader, slot), &current);
  return current;
}

uintptr_t st_object_of_handle(const st_jvm_view *view, uintptr_t handle) {
  bool current;
  return handle ? uncolour(view, st_peek(view->reader, handle), &current) : 0;
}

uintptr_t st_object_end(const st_jvm_view *view, uintptr_t object) {
  return object +
         (st_peek32(view->reader, class_of(view, object) + view->layout->class_layout) & ~7U);
}

bool st_object_add_string(const st_jvm_view *view, uintptr_t string, st_text *text) {
  uintptr_t array, coder = st_object_field(view, string, ST_STRING_CODER);
  if (!coder || !st_object_follow(view, string, ST_STRING_VALUE, &array))
    return false;
  uintptr_t array_class = class_of(view, array);
  if (!st_jvm_symbol_is(view, st_peek(view->reader, array_class + view->layout->class_name), "[B"))
    return false;
  // An array class's layout word has the size of its header in the third byte.
  uintptr_t data =
      array + st_jvm_peek(view->reader, array_class + view->layout->class_layout + 2, 1);
  unsigned width = st_jvm_peek(view->reader, coder, 1) ? 2 : 1;
  uint32_t size = st_peek32(view->reader, array + header_size(view));
  return st_text_add_units(text, view->reader, data, size / width, width);
}
