// The cache may forget, but must never vouch for code that the reader's map no longer has.
#include <string.h>

#include "capture/known_code.h"
#include "support/embedding.h"

enum { PIECES = 400, STEPS = 40000 };

static st_known_code known;
static _Alignas(st_ring) char memory[64 << 10];
static st_bell bell;

typedef struct piece {
  uint64_t start, length;
  uint64_t fingerprint; // what the reader has there, or 0
} piece;

static void displace(piece *pieces, uint64_t start, uint64_t length) {
  for (piece *each = pieces; each < pieces + PIECES; each++)
    if (each->start < start + length && start < each->start + each->length)
      each->fingerprint = 0;
}

static void ignore(void *context, uint16_t type, const void *payload, size_t size) {
  (void)context, (void)type, (void)payload, (void)size;
}

static void check_against_model(uint64_t seed, uint64_t base, uint64_t spread, uint64_t longest) {
  memset(&known, 0, sizeof known);
  st_ring_reader reader = {st_channel_over(memset(memory, 0, sizeof memory), sizeof memory, &bell)};
  st_ring_describer ring = st_ring_describer_make(&known, &reader.channel);
  st_describer *cache = &ring.describer;
  piece pieces[PIECES];
  for (uint64_t i = 0; i < PIECES; i++)
    pieces[i] = (piece){base + i * spread + random_below(&seed, spread),
                        i % 2 ? 1 : 1 + random_below(&seed, longest)};
  int had = 0, remembered = 0;
  for (int step = 0; step < STEPS; step++) {
    piece *each = &pieces[random_below(&seed, PIECES)];
    uint64_t fingerprint = 1 + !random_below(&seed, 8), choice = random_below(&seed, 10000);
    bool knows = cache->knows(cache, each->start, fingerprint);
    assert_true(!knows || each->fingerprint == fingerprint);
    had += each->fingerprint == fingerprint;
    remembered += knows;
    if (!choice) {
      reader.channel.ring->lost_events++;
      displace(pieces, 0, UINT64_MAX);
    } else if (choice < 500) {
      uint64_t start = each->start - random_below(&seed, longest), length = choice % longest + 1;
      st_known_code_forget(&known, start, length);
      displace(pieces, start, length);
    } else if (!knows) {
      cache->describe(cache, &(stacktick_code){0, each->start, each->length}, fingerprint);
      st_ring_read(&reader, false, ignore, NULL);
      displace(pieces, each->start, each->length);
      each->fingerprint = fingerprint;
    }
  }
  assert_false(ring.failed);
  assert_true(had > STEPS / 20 && remembered > had * 9 / 10);
}

TEST(crowded_code) { check_against_model(1, 0x7f0000001000, 40, 200); }
TEST(code_across_a_4_gib_boundary) { check_against_model(2, (1ULL << 32) - 100000, 500, 3000); }
TEST(code_larger_than_the_table) { check_against_model(3, 1 << 30, 1 << 20, 1 << 22); }

static uint64_t era_of(const st_channel *channel) {
  st_ring_describer ring = st_ring_describer_make(&known, channel);
  return ring.describer.era(&ring.describer);
}

TEST(the_era_changes_whenever_the_reader_forgets) {
  memset(&known, 0, sizeof known);
  st_channel channel = st_channel_over(memset(memory, 0, sizeof memory), sizeof memory, &bell);
  uint64_t eras[4] = {era_of(&channel)};
  assert_int_equal(era_of(&channel), eras[0]);
  memset(&known, 0, sizeof known); // a new profile
  eras[1] = era_of(&channel);
  channel.ring->lost_events++;
  eras[2] = era_of(&channel);
  bell.past_generations++;
  eras[3] = era_of(&channel);
  for (int i = 0; i < 4; i++)
    for (int j = 0; j < i; j++)
      assert_int_not_equal(eras[i], eras[j]);
}

TEST(a_description_that_does_not_fit_is_not_remembered) {
  memset(&known, 0, sizeof known);
  st_channel channel = st_channel_over(memset(memory, 0, sizeof memory), sizeof memory, &bell);
  st_ring_describer ring = st_ring_describer_make(&known, &channel);
  uint64_t start = 0;
  while (!ring.failed)
    ring.describer.describe(&ring.describer, &(stacktick_code){0, start += 64, 64}, 1);
  assert_true(ring.describer.knows(&ring.describer, start - 64, 1));
  assert_false(ring.describer.knows(&ring.describer, start, 1));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(crowded_code), cmocka_unit_test(code_across_a_4_gib_boundary),
      cmocka_unit_test(code_larger_than_the_table),
      cmocka_unit_test(the_era_changes_whenever_the_reader_forgets),
      cmocka_unit_test(a_description_that_does_not_fit_is_not_remembered)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
