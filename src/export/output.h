// Buffered text and JSON output, several times as fast as fprintf(). A failed write shows in the
// stream's error indicator.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

typedef struct st_output {
  FILE *file;
  size_t used;
  char buffer[1 << 15];
} st_output;

// Hands what is buffered to `file`.
void st_output_flush(st_output *out);

static inline void st_put_char(st_output *out, char character) {
  if (out->used == sizeof out->buffer)
    st_output_flush(out);
  out->buffer[out->used++] = character;
}

// For what does not fit the rest of the buffer.
void st_put_long_bytes(st_output *out, const char *bytes, size_t size);

static inline void st_put_bytes(st_output *out, const char *bytes, size_t size) {
  if (size > sizeof out->buffer - out->used) {
    st_put_long_bytes(out, bytes, size);
  } else {
    memcpy(out->buffer + out->used, bytes, size);
    out->used += size;
  }
}

static inline void st_put_text(st_output *out, const char *text) {
  st_put_bytes(out, text, strlen(text));
}

void st_put_number(st_output *out, uint64_t number);
void st_put_hex(st_output *out, uint32_t number);

// Writes `number` divided by 10^decimals, exactly.
void st_put_fixed(st_output *out, uint64_t number, unsigned decimals);

// Writes UTF-8 as a JSON string that is also safe inside an HTML script element.
void st_put_json_string(st_output *out, const char *text, size_t size);

// Like printf(), but ' stands for " and %s writes a JSON string. It also knows %d, %u, %lu, %zu
// and %g.
__attribute__((format(printf, 2, 3))) void st_json(st_output *out, const char *format, ...);

// Writes the comma that comes before every item of an array but the first.
static inline void st_json_comma(st_output *out, size_t index) {
  if (index)
    st_put_char(out, ',');
}

// Writes an array: `write` runs for each `index` below `count`.
#define ST_JSON_ARRAY(out, index, count, write)                                                    \
  do {                                                                                             \
    st_put_char(out, '[');                                                                         \
    for (size_t index = 0; index < (count); index++) {                                             \
      st_json_comma(out, index);                                                                   \
      write;                                                                                       \
    }                                                                                              \
    st_put_char(out, ']');                                                                         \
  } while (0)
