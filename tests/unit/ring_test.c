#include <pthread.h>
#include <sched.h>
#include <stacktick/stack.h>
#include <stdlib.h>
#include <string.h>

#include "core/ring.h"
#include "support/test.h"

enum { RING_SIZE = 4096, LARGEST = 700, WRITERS = 4 };

typedef struct fixture {
  _Alignas(st_ring) char memory[RING_SIZE];
  st_bell bell;
  st_ring_reader reader;
  uint32_t sent[WRITERS], received[WRITERS];
  _Atomic int writers_started, writers_done;
} fixture;

static fixture *open_fixture(void) {
  fixture *ring = memset(aligned_alloc(_Alignof(fixture), sizeof *ring), 0, sizeof *ring);
  ring->reader.channel = st_channel_over(ring->memory, RING_SIZE, &ring->bell);
  return ring;
}

// A record's size and bytes follow from its writer and its number.
static size_t make_record(int writer, uint32_t number, unsigned char bytes[LARGEST]) {
  uint64_t seed = (uint64_t)writer << 48 | (uint64_t)number << 16;
  size_t size = random_below(&seed, LARGEST);
  for (size_t i = 0; i < size; i++)
    bytes[i] = (unsigned char)(number + i);
  return size;
}

static void *begin_record(fixture *ring, int writer) {
  unsigned char bytes[LARGEST];
  size_t size = make_record(writer, ring->sent[writer], bytes);
  void *payload = st_ring_claim(&ring->reader.channel, (uint16_t)(writer + 1), size, ST_NEVER_WAIT);
  return payload ? memcpy(payload, bytes, size) : NULL;
}

static bool send_record(fixture *ring, int writer) {
  void *payload = begin_record(ring, writer);
  if (payload)
    st_ring_commit(payload);
  ring->sent[writer] += payload != NULL;
  return payload;
}

static void check_record(void *context, uint16_t type, const void *payload, size_t size) {
  fixture *ring = context;
  unsigned char bytes[LARGEST];
  assert_in_range(type, 1, WRITERS);
  assert_int_equal(size, make_record(type - 1, ring->received[type - 1]++, bytes));
  assert_memory_equal(payload, bytes, size);
}

TEST(records_come_whole_and_in_order) {
  fixture *ring = open_fixture();
  uint64_t seed = 1, refused = 0;
  for (int step = 0; step < 50000; step++) {
    if (random_below(&seed, 12))
      refused += !send_record(ring, (int)random_below(&seed, WRITERS));
    else
      st_ring_read(&ring->reader, false, check_record, ring);
  }
  st_ring_read(&ring->reader, false, check_record, ring);
  assert_memory_equal(ring->sent, ring->received, sizeof ring->sent);
  assert_true(refused > 0 && ring->bell.rings > 0 && ring->reader.damaged == 0);
  free(ring);
}

enum { RECORDS_PER_WRITER = 3000 };

static void *write_records(void *context) {
  fixture *ring = context;
  for (int writer = ring->writers_started++; ring->sent[writer] < RECORDS_PER_WRITER;)
    if (!send_record(ring, writer))
      sched_yield();
  ring->writers_done++;
  return NULL;
}

TEST(writers_at_once_lose_nothing) {
  fixture *ring = open_fixture();
  pthread_t threads[WRITERS];
  for (int i = 0; i < WRITERS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, write_records, ring), 0);
  for (bool last = false; !last; sched_yield()) {
    last = ring->writers_done == WRITERS;
    st_ring_read(&ring->reader, false, check_record, ring);
  }
  for (int i = 0; i < WRITERS; i++) {
    pthread_join(threads[i], NULL);
    assert_int_equal(ring->received[i], RECORDS_PER_WRITER);
  }
  free(ring);
}

TEST(a_dead_writer_costs_only_its_own_record) {
  for (int stamped = 0; stamped < 2; stamped++) {
    fixture *ring = open_fixture();
    assert_true(send_record(ring, 0));
    if (stamped)
      assert_non_null(begin_record(ring, 1));
    else
      ring->reader.channel.ring->claimed += 64;
    assert_true(send_record(ring, 0));
    st_ring_read(&ring->reader, false, check_record, ring);
    assert_int_equal(ring->received[0], 1);
    st_ring_read(&ring->reader, true, check_record, ring);
    assert_int_equal(ring->received[0], 2);
    assert_int_equal(ring->reader.damaged, 1);
    free(ring);
  }
}

static void count_record(void *context, uint16_t type, const void *payload, size_t size) {
  (void)type, (void)size;
  assert_int_equal(*(const uint32_t *)payload, (*(uint32_t *)context)++);
}

TEST(a_ring_that_is_read_in_time_uses_little_memory_and_keeps_its_room) {
  enum { SIZE = 1 << 20, USED = SIZE / 8, RECORD = 1016, BATCH = 20 };
  char *memory = memset(aligned_alloc(_Alignof(st_ring), SIZE), 0, SIZE);
  st_bell bell = {0};
  st_ring_reader reader = {st_channel_over(memory, SIZE, &bell)};
  uint32_t sent = 0, received = 0, *record;
  while (sent < 5000) {
    assert_non_null(record = st_ring_claim(&reader.channel, 1, RECORD, ST_NEVER_WAIT));
    assert_true((char *)record < memory + USED);
    *record = sent++;
    st_ring_commit(record);
    if (sent % BATCH == 0)
      st_ring_read(&reader, false, count_record, &received);
  }
  for (; (record = st_ring_claim(&reader.channel, 1, RECORD, ST_NEVER_WAIT)); sent++) {
    *record = sent;
    st_ring_commit(record);
  }
  assert_true(sent - received >= SIZE / (RECORD + 8) - 2);
  st_ring_read(&reader, false, count_record, &received);
  assert_int_equal(received, sent);
  free(memory);
}

TEST(a_writer_gives_up_on_a_reader_that_does_not_read) {
  fixture *ring = open_fixture();
  while (send_record(ring, 0))
    continue;
  assert_null(st_ring_claim(&ring->reader.channel, 1, LARGEST, ST_WAIT_FOR_ROOM));
  ring->bell.heartbeat_ns = stacktick_now();
  assert_null(st_ring_claim(&ring->reader.channel, 1, LARGEST, ST_WAIT_FOR_ROOM));
  free(ring);
}

static void check_bounds(void *context, uint16_t type, const void *payload, size_t size) {
  const fixture *ring = context;
  assert_true(type && (const char *)payload > ring->memory &&
              (const char *)payload + size <= ring->memory + RING_SIZE);
}

TEST(a_scribbled_ring_leads_nobody_outside_it) {
  fixture *ring = open_fixture();
  uint64_t seed = 2;
  for (int round = 0; round < 5000; round++) {
    void *payload = st_ring_claim(&ring->reader.channel, 1, 40, ST_NEVER_WAIT);
    if (payload)
      check_bounds(ring, 1, payload, 40);
    for (uint64_t i = random_below(&seed, 40); i > 0; i--)
      ring->memory[random_below(&seed, i % 4 ? RING_SIZE : 72)] = (char)random_next(&seed);
    st_ring_read(&ring->reader, random_below(&seed, 2), check_bounds, ring);
  }
  assert_true(ring->reader.damaged > 0);
  free(ring);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(records_come_whole_and_in_order),
      cmocka_unit_test(writers_at_once_lose_nothing),
      cmocka_unit_test(a_dead_writer_costs_only_its_own_record),
      cmocka_unit_test(a_ring_that_is_read_in_time_uses_little_memory_and_keeps_its_room),
      cmocka_unit_test(a_writer_gives_up_on_a_reader_that_does_not_read),
      cmocka_unit_test(a_scribbled_ring_leads_nobody_outside_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
