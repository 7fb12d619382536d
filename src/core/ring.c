#include "core/ring.h"

#include <stacktick/stack.h>
#include <string.h>

#include "core/futex.h"

// A record begins with a stamp: the size of its payload, its type and a committed bit.
typedef _Atomic uint64_t stamp;
enum { TYPE_SHIFT = 32, PADDING = 0, RECORDS_PER_HEARTBEAT = 256, REWIND_OFFSET = 64 << 10 };
#define COMMITTED (1ULL << 63)

// A reader that has not looked for this long is stopped or dead.
#define READER_SILENCE_NS (400 * ST_MILLISECOND)
#define LONGEST_WAIT_NS (500 * ST_MILLISECOND)

static uint64_t span_of(uint64_t payload_size) {
  return sizeof(stamp) + ST_ROUND_UP(payload_size, sizeof(stamp));
}

static stamp *stamp_at(const st_channel *channel, uint64_t position) {
  return (stamp *)(void *)(channel->ring->records + position % channel->capacity / 8 * 8);
}

st_channel st_channel_over(void *memory, size_t size, st_bell *bell) {
  return (st_channel){memory, (size - sizeof(st_ring)) / 8 * 8, bell};
}

void st_bell_ring(st_bell *bell) {
  atomic_fetch_add(&bell->rings, 1);
  st_futex_wake(&bell->rings);
}

static bool await_position(const st_channel *channel, uint64_t position) {
  st_ring *ring = channel->ring;
  for (uint64_t start = stacktick_now();;) {
    atomic_store(&ring->waiting, 1);
    if (atomic_load(&ring->consumed) >= position)
      return true;
    uint64_t now = stacktick_now();
    if (channel->bell->closed || now > channel->bell->heartbeat_ns + READER_SILENCE_NS ||
        now - start > LONGEST_WAIT_NS)
      return false;
    st_bell_ring(channel->bell);
    st_futex_wait(&ring->waiting, 1, 10 * ST_MILLISECOND);
  }
}

void st_ring_await_reader(const st_channel *channel) {
  if (channel->ring)
    await_position(channel, channel->ring->claimed);
}

void *st_ring_claim(const st_channel *channel, uint16_t type, size_t size, st_patience patience) {
  st_ring *ring = channel->ring;
  uint64_t capacity = channel->capacity, span = span_of(size);
  if (!ring || size > capacity || span > capacity / 2)
    return NULL;
  for (;;) {
    uint64_t consumed = atomic_load_explicit(&ring->consumed, memory_order_acquire);
    uint64_t start = atomic_load_explicit(&ring->claimed, memory_order_relaxed);
    uint64_t to_edge = capacity - start % capacity / 8 * 8, padding = span > to_edge ? to_edge : 0;
    uint64_t end = start + padding + span;
    if (end - consumed > capacity) {
      if (patience == ST_NEVER_WAIT || !await_position(channel, end - capacity))
        return NULL;
    } else if (atomic_compare_exchange_weak(&ring->claimed, &start, end)) {
      if (padding)
        atomic_store_explicit(stamp_at(channel, start), COMMITTED | (padding - sizeof(stamp)),
                              memory_order_release);
      stamp *own = stamp_at(channel, start + padding);
      atomic_store_explicit(own, (uint64_t)type << TYPE_SHIFT | size, memory_order_relaxed);
      atomic_signal_fence(memory_order_seq_cst);
      if (start - consumed < capacity / 4 && end - consumed >= capacity / 4)
        st_bell_ring(channel->bell);
      return (void *)(own + 1);
    }
  }
}

void st_ring_commit(void *payload) {
  stamp *own = (stamp *)payload - 1;
  atomic_store_explicit(own, atomic_load_explicit(own, memory_order_relaxed) | COMMITTED,
                        memory_order_release);
}

static void consume(st_ring_reader *reader, uint64_t span) {
  memset((void *)stamp_at(&reader->channel, reader->position), 0, span);
  reader->position += span;
  atomic_store_explicit(&reader->channel.ring->consumed, reader->position, memory_order_release);
}

// Going round would touch every page, and the first touch costs a writer as much as a sample.
static void rewind_if_empty(st_ring_reader *reader) {
  const st_channel *channel = &reader->channel;
  uint64_t offset = reader->position % channel->capacity, empty_at = reader->position;
  uint64_t next_lap = reader->position - offset + channel->capacity;
  if (offset < REWIND_OFFSET ||
      !atomic_compare_exchange_strong(&channel->ring->claimed, &empty_at, next_lap))
    return;
  reader->position = next_lap;
  atomic_store_explicit(&channel->ring->consumed, next_lap, memory_order_release);
}

void st_ring_read(st_ring_reader *reader, bool writers_gone, st_record_handler *handle,
                  void *context) {
  const st_channel *channel = &reader->channel;
  uint64_t end = reader->position +
                 ST_MIN(channel->ring->claimed - reader->position, channel->capacity) / 8 * 8;
  uint64_t records = 0;
  for (bool in_gap = false; reader->position < end;) {
    // A full ring can take so long to read that its writers would give the reader up.
    if (++records % RECORDS_PER_HEARTBEAT == 0 && channel->bell)
      channel->bell->heartbeat_ns = stacktick_now();
    stamp *next = stamp_at(channel, reader->position);
    uint64_t value = atomic_load_explicit(next, memory_order_acquire);
    if (!(value & COMMITTED) && !writers_gone)
      break;
    uint64_t room =
        ST_MIN(end - reader->position, channel->capacity - reader->position % channel->capacity);
    uint64_t span = span_of((uint32_t)value);
    uint16_t type = (uint16_t)(value >> TYPE_SHIFT);
    if (!(value & COMMITTED) || span > room)
      reader->damaged += !in_gap || value;
    else if (type != PADDING)
      handle(context, type, (const void *)(next + 1), (uint32_t)value);
    in_gap = !value;
    consume(reader, ST_MIN(span, room));
  }
  rewind_if_empty(reader);
  if (atomic_exchange(&channel->ring->waiting, 0))
    st_futex_wake(&channel->ring->waiting);
}
