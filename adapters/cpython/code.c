#include "cpython/code.h"

#include "common/bytes.h"
#include "common/text.h"

// Bytecode is described a window at a time, so that its positions fit on the stack. A window's
// address comes from the code's name, file and shape, not from where CPython put it: code objects
// come and go without notice, and the allocator hands the same memory to the next one.
enum { UNIT = 2, WINDOW = 512, LONGEST_STRING = 1 << 16, LARGEST_CODE = 1 << 28 };

static uintptr_t window_address(uint64_t key) { return st_address_of_key(key) & -(uint64_t)WINDOW; }

typedef struct string {
  uintptr_t data, length;
  unsigned width;
} string;

static bool find_string(const st_python *python, stacktick_reader *reader, uintptr_t object,
                        string *found) {
  const st_python_layout *at = &python->layout;
  uint8_t header[ST_PYTHON_HEADER_LIMIT];
  if (!stacktick_read(reader, object, header, at->unicode.state + sizeof(uintptr_t)))
    return false;
  unsigned state = st_python_field(header, at->unicode.state) >> at->unicode.kind_bit;
  bool compact = state & 8, ascii = state & 16;
  found->width = state & 7;
  found->length = st_python_field(header, at->unicode.length);
  // Only instances of a subclass of str keep their characters elsewhere.
  if (compact != (st_python_field(header, at->ob_type) == python->unicode_type))
    return false;
  found->data = !compact ? st_peek(reader, object + at->unicode.compact_size)
                         : object + (ascii ? at->unicode.ascii_size : at->unicode.compact_size);
  return (found->width == 1 || found->width == 2 || found->width == 4) &&
         found->length < LONGEST_STRING;
}

static bool hash_string(const st_python *python, stacktick_reader *reader, uintptr_t object,
                        uint64_t *hash) {
  string found;
  *hash = 0;
  return find_string(python, reader, object, &found) &&
         st_mix_memory(reader, found.data, found.length * found.width, hash);
}

static bool copy_string(const st_python *python, stacktick_reader *reader, uintptr_t object,
                        st_text text) {
  string found;
  return find_string(python, reader, object, &found) &&
         st_text_add_units(&text, reader, found.data, found.length, found.width);
}

static uint32_t take_number(st_bytes *table) {
  uint32_t number = 0;
  for (unsigned shift = 0; shift < 32; shift += 6) {
    uint8_t byte = st_bytes_take(table);
    number |= (uint32_t)(byte & 63) << shift;
    if (!(byte & 64))
      break;
  }
  return number;
}

static uint32_t take_line_step(st_bytes *table) {
  uint32_t number = take_number(table);
  return number & 1 ? -(number >> 1) : number >> 1;
}

// Decodes one entry of co_linetable, whose first byte gave `form`.
static stacktick_position take_position(st_bytes *table, unsigned form, uint32_t *line) {
  enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14, NO_LOCATION = 15 };
  uint32_t column = 0;
  if (form == NO_LOCATION)
    return (stacktick_position){0};
  if (form < ONE_LINE) {
    column = form * 8 + (st_bytes_take(table) >> 4 & 7) + 1;
  } else if (form < NO_COLUMNS) {
    *line += form - ONE_LINE;
    column = st_bytes_take(table) + 1;
    st_bytes_take(table); // the end column
  } else {
    *line += take_line_step(table);
    if (form == LONG) {
      take_number(table); // the end line
      column = take_number(table);
      take_number(table); // the end column
    }
  }
  return (stacktick_position){.line = *line, .column = *line ? column : 0};
}

static size_t read_positions(const st_python *python, stacktick_reader *reader, uintptr_t linetable,
                             uint32_t line, uintptr_t window, stacktick_position *positions) {
  const st_python_layout *at = &python->layout;
  if (st_peek(reader, linetable + at->ob_type) != python->bytes_type)
    return 0;
  st_bytes table;
  st_bytes_init(&table, reader, linetable + at->ob_sval, st_peek(reader, linetable + at->ob_size));
  size_t count = 0;
  for (uintptr_t offset = 0, end; offset < window + WINDOW && st_bytes_left(&table); offset = end) {
    uint8_t first = st_bytes_take(&table);
    end = offset + ((first & 7) + 1) * UNIT;
    stacktick_position position = take_position(&table, first >> 3 & 15, &line);
    if (!(first & 0x80) || table.failed)
      return 0;
    position.offset = offset > window ? offset - window : 0;
    if (end > window)
      positions[count++] = position;
  }
  return count;
}

static bool read_header(const st_python *python, stacktick_reader *reader, uintptr_t code,
                        uint8_t *header) {
  return stacktick_read(reader, code, header, python->layout.code.co_code_adaptive) &&
         st_python_field(header, python->layout.ob_type) == python->code_type;
}

static uint32_t first_line(const st_python *python, const uint8_t *header) {
  uint32_t line;
  __builtin_memcpy(&line, header + python->layout.code.firstlineno, sizeof line);
  return line;
}

__attribute__((noinline)) static bool describe(const st_python *python, stacktick_walk *walk,
                                               uintptr_t code, uintptr_t window, uint64_t key) {
  const st_python_layout *at = &python->layout;
  uint8_t header[ST_PYTHON_HEADER_LIMIT];
  char name[1024], file[4096];
  stacktick_position positions[WINDOW / UNIT];
  if (!read_header(python, walk->reader, code, header) ||
      !copy_string(python, walk->reader, st_python_field(header, at->code.qualname),
                   st_text_in(name, sizeof name)) ||
      !copy_string(python, walk->reader, st_python_field(header, at->code.filename),
                   st_text_in(file, sizeof file)))
    return false;
  uint32_t line = first_line(python, header);
  stacktick_code description = {.struct_size = sizeof description,
                                .start = window_address(key),
                                .length = WINDOW,
                                .origin = {name, file, line, 0},
                                .language = STACKTICK_LANGUAGE_PYTHON,
                                .tier = STACKTICK_TIER_INTERPRETED,
                                .positions = positions,
                                .position_count =
                                    read_positions(python, walk->reader,
                                                   st_python_field(header, at->code.linetable),
                                                   line, window, positions)};
  stacktick_walk_describe(walk, &description, key);
  return true;
}

static bool identify(const st_python *python, stacktick_reader *reader, uintptr_t address,
                     st_python_code *code) {
  const st_python_layout *at = &python->layout;
  uint8_t header[ST_PYTHON_HEADER_LIMIT];
  if (!read_header(python, reader, address, header))
    return false;
  uintptr_t name = st_python_field(header, at->code.qualname);
  uintptr_t units = st_python_field(header, at->ob_size);
  st_python_code found = {.address = address,
                          .filename = st_python_field(header, at->code.filename),
                          .filename_hash = code->filename_hash,
                          .size = units * UNIT};
  if (!units || units > LARGEST_CODE || !hash_string(python, reader, name, &found.identity) ||
      (found.filename != code->filename &&
       !hash_string(python, reader, found.filename, &found.filename_hash)))
    return false;
  found.identity = st_mix(st_mix(found.identity, found.filename_hash),
                          st_python_field(header, at->code.linetable));
  found.identity = st_mix(found.identity, units << 32 | first_line(python, header));
  // From 3.13, a frame with no source sits between a class's caller and its __init__.
  if (name == found.filename && !first_line(python, header))
    found.size = 0;
  *code = found;
  return true;
}

static uintptr_t bytecode_of(const st_python *python, stacktick_reader *reader,
                             const uint8_t *frame, uintptr_t code) {
  const st_python_layout *at = &python->layout;
  uint32_t copy = at->frame.tlbc_index ? (uint32_t)st_python_field(frame, at->frame.tlbc_index) : 0;
  if (!copy)
    return code + at->code.co_code_adaptive;
  return st_peek(reader, st_peek(reader, code + at->code.co_tlbc) + (copy + 1ULL) * sizeof code);
}

bool st_python_push(const st_python *python, stacktick_walk *walk, const uint8_t *frame,
                    st_python_code *last) {
  const st_python_layout *at = &python->layout;
  uintptr_t code = st_python_field(frame, at->frame.executable) & ~(uintptr_t)3; // tagged from 3.14
  if (!code || (code != last->address && !identify(python, walk->reader, code, last)))
    return false;
  if (!last->size)
    return true;
  uintptr_t offset =
      st_python_field(frame, at->frame.instr_ptr) - bytecode_of(python, walk->reader, frame, code);
  // Up to 3.12, a frame that has yet to start points just before its code.
  if (offset == -(uintptr_t)UNIT)
    offset = 0;
  if (offset >= last->size)
    return false;
  uintptr_t window = offset & -(uintptr_t)WINDOW;
  uint64_t key = st_mix(last->identity, window);
  if (!stacktick_walk_knows(walk, window_address(key), key) &&
      !describe(python, walk, code, window, key))
    return false;
  return stacktick_walk_push(
      walk, stacktick_frame_make(STACKTICK_FRAME_BYTECODE, window_address(key) + offset - window));
}
