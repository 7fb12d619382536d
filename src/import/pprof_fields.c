#include "import/pprof_fields.h"

#include <stdlib.h>

#include "base/failure.h"
#include "core/macros.h"
#include "import/import.h"

enum { VARINT = 0, BYTES = 2, LAST_KNOWN_FIELD = 15, FIELDS_TO_RECOGNIZE = 3, MOST_MEMORY_GIB = 2 };

// Sets of field numbers, by how they are sent.
enum { BYTES_FIELDS = 0x7e | 1 << 11 | 1 << 13, VARINT_FIELDS = 0x780 | 0xf000 };

typedef struct cursor {
  const st_input *input;
  size_t at; // past the size once a field runs off the end
} cursor;

static uint64_t take_varint(cursor *c) {
  uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && c->at < c->input->size; shift += 7) {
    uint8_t byte = c->input->bytes[c->at++];
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80)
      return value;
  }
  c->at = c->input->size + 1;
  return 0;
}

// Returns the field's number, or 0 if pprof has no such field.
static uint64_t skip_field(cursor *c) {
  uint64_t tag = take_varint(c), number = tag >> 3, type = tag & 7, value = take_varint(c);
  if (type == BYTES)
    c->at += value > c->input->size ? c->input->size + 1 : value;
  unsigned allowed = type == BYTES ? BYTES_FIELDS : type == VARINT ? VARINT_FIELDS : 0;
  return allowed && (number > LAST_KNOWN_FIELD || allowed >> number & 1) ? number : 0;
}

bool st_pprof_recognize(const st_input *head) {
  cursor c = {head};
  for (int i = 0; i < FIELDS_TO_RECOGNIZE && c.at < head->size; i++) {
    uint64_t number = skip_field(&c);
    if (!number || number > LAST_KNOWN_FIELD)
      return false;
  }
  // Text can pass for a few fields, but has no bytes as low as pprof's ids and tags.
  for (size_t i = 0; i < head->size; i++)
    if (head->bytes[i] < '\t')
      return true;
  return false;
}

// A byte of the file can ask for a hundred of memory. `data` is what is left to give.
static void *allocate(void *data, size_t size) {
  size_t *left = data;
  *left -= ST_MIN(*left, size + 16);
  return *left ? malloc(size) : NULL;
}

static void release(void *data, void *block) {
  (void)data;
  free(block);
}

static bool unpacks(const uint8_t *bytes, size_t size) {
  StPprof__Profile *message = st_pprof__profile__unpack(NULL, size, bytes);
  st_pprof__profile__free_unpacked(message, NULL);
  return message;
}

static stacktick_error check_fields(const st_input *input, bool inside,
                                    stacktick_failure *failure) {
  cursor c = {input};
  for (size_t count = 0; c.at < input->size; count++) {
    size_t start = c.at;
    if (count == ST_MAX_IMPORTED_ROWS)
      return st_fail(failure, STACKTICK_LIMIT, "%s: byte %zu: more than the limit of %d records",
                     input->name, start, ST_MAX_IMPORTED_ROWS);
    bool known = skip_field(&c);
    if (known && c.at > input->size)
      return st_fail(failure, STACKTICK_MALFORMED, "%s: byte %zu: the pprof file ends early",
                     input->name, start);
    if (!known || (inside && !unpacks(input->bytes + start, c.at - start)))
      return st_fail(failure, STACKTICK_MALFORMED, "%s: byte %zu: a damaged pprof record",
                     input->name, start);
  }
  return STACKTICK_OK;
}

stacktick_error st_pprof_unpack(const st_input *input, StPprof__Profile **message,
                                stacktick_failure *failure) {
  stacktick_error error = check_fields(input, false, failure);
  size_t left = (size_t)MOST_MEMORY_GIB << 30;
  ProtobufCAllocator allocator = {allocate, release, &left};
  *message = error ? NULL : st_pprof__profile__unpack(&allocator, input->size, input->bytes);
  if (error || *message)
    return error;
  if (!left)
    return st_fail(failure, STACKTICK_LIMIT, "%s: its records take more than the limit of %d GiB",
                   input->name, MOST_MEMORY_GIB);
  error = check_fields(input, true, failure);
  return error ? error : st_fail_no_memory(failure);
}
