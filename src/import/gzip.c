#include "base/failure.h"
#include "base/vector.h"
#include "import/import.h"

#define ZLIB_CONST
#include <zlib.h>

// A pprof file is gzipped already, and people gzip it again.
enum { MOST_LAYERS = 3, GZIP_WINDOW = 15 + 16, STEP = 1 << 20 };

typedef ST_VECTOR(uint8_t) bytes;

bool st_gzip_recognize(const st_input *head) {
  return head->size >= 2 && head->bytes[0] == 0x1f && head->bytes[1] == 0x8b;
}

static stacktick_error inflate_members(z_stream *gzip, const st_input *input, bytes *out,
                                       stacktick_failure *failure) {
  for (;;) {
    if (out->count > ST_MAX_UNPACKED_SIZE)
      return st_fail(failure, STACKTICK_LIMIT, "%s: unpacks to more than the limit of %d MiB",
                     input->name, ST_MAX_UNPACKED_SIZE >> 20);
    // What is no profile is refused by its beginning, and so need not be unpacked.
    if (out->count == STEP && !st_input_is_known(&(st_input){input->name, out->items, out->count}))
      return STACKTICK_OK;
    if (!ST_RESERVE(out, STEP))
      return st_fail_no_memory(failure);
    gzip->next_out = out->items + out->count;
    gzip->avail_out = STEP;
    int status = inflate(gzip, Z_NO_FLUSH);
    out->count += STEP - gzip->avail_out;
    if (status == Z_STREAM_END) {
      if (!gzip->avail_in || !*gzip->next_in) // tapes and some archivers pad with zeros
        return STACKTICK_OK;
      inflateReset(gzip);
    } else if (status == Z_MEM_ERROR) {
      return st_fail_no_memory(failure);
    } else if (status != Z_OK) {
      return st_fail(failure, STACKTICK_MALFORMED, "%s: byte %zu: damaged gzip data: %s",
                     input->name, input->size - gzip->avail_in,
                     gzip->msg ? gzip->msg : "the file ends early");
    }
  }
}

static stacktick_error unpack(const st_input *input, bytes *out, stacktick_failure *failure) {
  z_stream gzip = {.next_in = input->bytes, .avail_in = input->size};
  if (inflateInit2(&gzip, GZIP_WINDOW) != Z_OK)
    return st_fail_no_memory(failure);
  stacktick_error error = inflate_members(&gzip, input, out, failure);
  inflateEnd(&gzip);
  return error;
}

stacktick_error st_gzip_read(const st_input *input, st_builder *builder,
                             stacktick_failure *failure) {
  st_input inner = *input;
  uint8_t *owned = NULL;
  stacktick_error error = STACKTICK_OK;
  for (int layer = 0; !error && st_gzip_recognize(&inner); layer++) {
    bytes out = {0};
    error = layer < MOST_LAYERS ? unpack(&inner, &out, failure)
                                : st_fail(failure, STACKTICK_LIMIT,
                                          "%s: gzipped more than %d times", input->name, layer);
    free(owned);
    inner.bytes = owned = out.items;
    inner.size = out.count;
  }
  if (!error)
    error = st_input_read(&inner, builder, failure);
  free(owned);
  return error;
}
