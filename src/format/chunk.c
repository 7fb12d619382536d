#include "format/chunk.h"

#include <endian.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/failure.h"
#include "core/macros.h"

// A field of this size gets zstd blocks, and so entropy tables, of its own.
enum { OWN_BLOCK_SIZE = 256 };

static void store32(uint8_t *at, uint32_t value) {
  value = htole32(value);
  memcpy(at, &value, sizeof value);
}

static uint32_t load32(const uint8_t *at) {
  uint32_t value;
  memcpy(&value, at, sizeof value);
  return le32toh(value);
}

static uint32_t checksum(const uint8_t *bytes, size_t size, uint64_t seed) {
  return (uint32_t)XXH3_64bits_withSeed(bytes, size, seed);
}

static size_t field_prefix(uint8_t prefix[2 * ST_VARINT_SIZE], st_field kind, size_t size) {
  return size ? (size_t)(st_varint_store(st_varint_store(prefix, kind), size) - prefix) : 0;
}

static bool feed(ZSTD_CCtx *zstd, ZSTD_outBuffer *out, const void *bytes, size_t size,
                 ZSTD_EndDirective then) {
  ZSTD_inBuffer in = {bytes, size, 0};
  return !ZSTD_isError(ZSTD_compressStream2(zstd, out, &in, then)) && in.pos == size;
}

bool st_chunk_pack(st_chunk_packer *packer, const st_bytes fields[ST_FIELD_COUNT]) {
  uint8_t prefix[2 * ST_VARINT_SIZE];
  size_t size = 0, room = ST_PREAMBLE_SIZE + ST_CHUNK_HEADER_SIZE;
  for (st_field kind = 0; kind < ST_FIELD_COUNT; kind++) {
    size += field_prefix(prefix, kind, fields[kind].count) + fields[kind].count;
    room += ZSTD_compressBound(sizeof prefix + fields[kind].count);
  }
  packer->packed.count = 0;
  if (!packer->zstd)
    packer->zstd = ZSTD_createCCtx();
  if (!packer->zstd || !ST_RESERVE(&packer->packed, room))
    return false;

  uint8_t *header = packer->packed.items;
  if (packer->sequence == 0) {
    memcpy(header, ST_MAGIC, ST_MAGIC_SIZE);
    store32(header + ST_MAGIC_SIZE, ST_FORMAT_VERSION);
    header += ST_PREAMBLE_SIZE;
  }
  uint8_t *payload = header + ST_CHUNK_HEADER_SIZE;
  ZSTD_outBuffer out = {payload, room - (size_t)(payload - packer->packed.items), 0};
  ZSTD_CCtx_setPledgedSrcSize(packer->zstd, size);
  for (st_field kind = 0; kind < ST_FIELD_COUNT; kind++) {
    size_t count = fields[kind].count;
    if (count &&
        !(feed(packer->zstd, &out, prefix, field_prefix(prefix, kind, count), ZSTD_e_continue) &&
          feed(packer->zstd, &out, fields[kind].items, count,
               count >= OWN_BLOCK_SIZE ? ZSTD_e_flush : ZSTD_e_continue)))
      return false;
  }
  if (!feed(packer->zstd, &out, "", 0, ZSTD_e_end))
    return false;
  store32(header, (uint32_t)out.pos);
  store32(header + 4, checksum(payload, out.pos, 0));
  store32(header + 8, checksum(header, 8, packer->sequence++));
  packer->packed.count = (size_t)(payload - packer->packed.items) + out.pos;
  return true;
}

void st_chunk_packer_deinit(st_chunk_packer *packer) {
  ZSTD_freeCCtx(packer->zstd);
  ST_FREE(&packer->packed);
}

bool st_begins_segment(const uint8_t *bytes, size_t size) {
  return memcmp(bytes, ST_MAGIC, ST_MIN(size, ST_MAGIC_SIZE)) == 0;
}

stacktick_error st_chunk_damaged(const st_chunk_reader *reader, const char *problem,
                                 stacktick_failure *failure) {
  return st_fail(failure, STACKTICK_MALFORMED, "%s is damaged at byte %zu: %s", reader->name,
                 reader->chunk_offset, problem);
}

stacktick_error st_chunk_begin_segment(st_chunk_reader *reader, stacktick_failure *failure) {
  const uint8_t *at = reader->bytes + reader->offset;
  size_t left = reader->size - reader->offset;
  reader->chunk_offset = reader->offset;
  reader->sequence = 0;
  if (!st_begins_segment(at, left))
    return st_chunk_damaged(reader, "something else follows the profile", failure);
  reader->offset += ST_MIN(left, ST_PREAMBLE_SIZE);
  uint32_t version = left < ST_PREAMBLE_SIZE ? ST_FORMAT_VERSION : load32(at + ST_MAGIC_SIZE);
  if (version > ST_FORMAT_VERSION)
    return st_fail(failure, STACKTICK_TOO_NEW,
                   "%s has format version %u, and this stacktick reads version %d: use a newer one",
                   reader->name, version, ST_FORMAT_VERSION);
  return version ? STACKTICK_OK : st_chunk_damaged(reader, "its version is 0", failure);
}

// Whether the `size` bytes at `offset` fail to be a chunk only because writing stopped within
// them. Then the file ends there, goes on with another segment, or has only the zeros that a
// file system leaves after a power cut.
static bool skip_unfinished(st_chunk_reader *reader, size_t size) {
  const uint8_t *at = reader->bytes + reader->offset;
  size_t left = reader->size - reader->offset;
  const uint8_t *next = memmem(at, ST_MIN(left, size + ST_MAGIC_SIZE - 1), ST_MAGIC, ST_MAGIC_SIZE);
  if (next) {
    reader->offset += (size_t)(next - at);
    return true;
  }
  // A single zero could as well be the last byte of a damaged chunk.
  enum { TELLING_ZEROS = 8 };
  size_t zeros = 0;
  while (zeros < left && !at[left - zeros - 1])
    zeros++;
  if (left >= size && (zeros < TELLING_ZEROS || left - zeros >= size))
    return false;
  reader->offset = reader->size;
  return true;
}

static stacktick_error unpack(st_chunk_reader *reader, const uint8_t *payload, size_t packed_size,
                              stacktick_failure *failure) {
  unsigned long long size = ZSTD_getFrameContentSize(payload, packed_size);
  if (size > ST_MAX_CHUNK_SIZE)
    return st_chunk_damaged(reader, "a chunk has no size, or one over 64 MiB", failure);
  if (!reader->zstd)
    reader->zstd = ZSTD_createDCtx();
  if (!reader->zstd || !ST_RESERVE(&reader->unpacked, size + 1))
    return st_fail_no_memory(failure);
  uint8_t *bytes = reader->unpacked.items;
  if (ZSTD_decompressDCtx(reader->zstd, bytes, size, payload, packed_size) != size)
    return st_chunk_damaged(reader, "a chunk does not unpack", failure);

  memset(reader->fields, 0, sizeof reader->fields);
  for (st_field_cursor all = {bytes, bytes + size}; all.at != all.end;) {
    uint64_t kind = st_varint_next(&all), count = st_varint_next(&all);
    bool known = kind < ST_FIELD_COUNT;
    if (all.bad || count > (size_t)(all.end - all.at) || (known && reader->fields[kind].at))
      return st_chunk_damaged(reader, "a chunk's fields do not fit", failure);
    if (known)
      reader->fields[kind] = (st_field_cursor){all.at, all.at + count};
    all.at += count;
  }
  return STACKTICK_OK;
}

stacktick_error st_chunk_next(st_chunk_reader *reader, stacktick_failure *failure) {
  const uint8_t *header = reader->bytes + reader->offset;
  size_t left = reader->size - reader->offset, size = ST_CHUNK_HEADER_SIZE;
  reader->chunk_offset = reader->offset;
  if (left >= size && load32(header + 8) == checksum(header, 8, reader->sequence)) {
    const uint8_t *payload = header + ST_CHUNK_HEADER_SIZE;
    size += load32(header);
    if (left >= size && load32(header + 4) == checksum(payload, load32(header), 0)) {
      reader->offset += size;
      reader->sequence++;
      return unpack(reader, payload, load32(header), failure);
    }
  }
  return skip_unfinished(reader, size) ? STACKTICK_NOT_FOUND
                                       : st_chunk_damaged(reader, "wrong checksum", failure);
}

void st_chunk_reader_deinit(st_chunk_reader *reader) {
  ZSTD_freeDCtx(reader->zstd);
  ST_FREE(&reader->unpacked);
}
