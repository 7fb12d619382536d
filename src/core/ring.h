// Carries records, in one order, from any thread or handler of a process to the recorder.
//
// A writer claims space, stamps it with its size, fills it and commits it. The reader zeroes what
// it has read, so that space which a dying writer claimed and never stamped can be skipped.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The reader's end of any number of rings.
typedef struct st_bell {
  _Atomic uint32_t rings;
  _Atomic bool closed;
  _Atomic uint64_t heartbeat_ns;     // when the reader last looked
  _Atomic uint32_t past_generations; // walkers describe their code anew when this grows
} st_bell;

// All zeros is an empty ring.
typedef struct st_ring {
  _Alignas(64) _Atomic uint64_t claimed;
  _Atomic uint32_t lost_samples, lost_events;
  _Alignas(64) _Atomic uint64_t consumed;
  _Atomic uint32_t waiting; // a writer wants to hear when `consumed` grows
  _Alignas(64) unsigned char records[];
} st_ring;

// One side's own view of a ring, which the other side cannot damage. With no ring, it is full.
typedef struct st_channel {
  st_ring *ring;
  uint64_t capacity;
  st_bell *bell;
} st_channel;

typedef enum st_patience { ST_NEVER_WAIT, ST_WAIT_FOR_ROOM } st_patience;

st_channel st_channel_over(void *memory, size_t size, st_bell *bell);

void st_bell_ring(st_bell *bell);

// Returns 8-aligned space to fill and commit, or NULL if there is none. A writer waits only while
// the reader shows signs of life. `type` is not 0.
void *st_ring_claim(const st_channel *channel, uint16_t type, size_t size, st_patience patience);
void st_ring_commit(void *payload);

// Waits, briefly at most, until the reader has dealt with all that was committed before.
void st_ring_await_reader(const st_channel *channel);

typedef struct st_ring_reader {
  st_channel channel;
  uint64_t position;
  uint64_t damaged; // records skipped
} st_ring_reader;

// `payload` is shared with the writers, who could still scribble on it.
typedef void st_record_handler(void *context, uint16_t type, const void *payload, size_t size);

// Hands over the records committed so far. Unless the writers are gone, it stops at one that is
// still being written. Trusts nothing in the ring.
void st_ring_read(st_ring_reader *reader, bool writers_gone, st_record_handler *handle,
                  void *context);
