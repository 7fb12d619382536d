#include "capture/watches.h"
#include "support/test.h"

static st_watches made_up_watches(uint64_t *seed) {
  static const uint64_t ticks_ns[] = {1000000, 3333333, 4000000, 10000000};
  uint64_t tick_ns = ticks_ns[random_below(seed, ST_COUNT(ticks_ns))];
  return st_watches_plan(tick_ns, ST_SECOND / (1 + random_below(seed, 300)),
                         random_below(seed, ST_WATCH_CYCLE_NS));
}

TEST(on_average_a_call_weighs_its_length) {
  enum { PHASES = 20000 };
  uint64_t seed = 1;
  for (int round = 0; round < 100; round++) {
    st_watches watches = made_up_watches(&seed);
    uint64_t length_ns = (1 + random_below(&seed, 100)) * watches.tick_ns, sum_ns = 0;
    for (uint64_t phase = 0; phase < PHASES; phase++) {
      watches.phase_ns = phase * ST_WATCH_CYCLE_NS / PHASES;
      sum_ns += st_watched_weight(&watches, st_watched_until(&watches, length_ns) -
                                                st_watched_until(&watches, 0));
    }
    assert_in_range(sum_ns / PHASES, length_ns / 100 * 99, length_ns / 100 * 101);
  }
}

// Time that the host steals makes some ticks short.
TEST(the_tick_that_ends_a_rest_is_not_watched) {
  uint64_t seed = 2, rests = 0;
  for (int round = 0; round < 10000; round++) {
    st_watches watches = made_up_watches(&seed);
    uint64_t start_ns = random_below(&seed, 1000 * ST_SECOND), now_ns = start_ns;
    uint64_t rest_ns = st_watches_rest(&watches, start_ns);
    while (now_ns < start_ns + rest_ns)
      now_ns += watches.tick_ns - random_below(&seed, 2) * random_below(&seed, watches.tick_ns);
    assert_int_equal(st_watched_until(&watches, now_ns), st_watched_until(&watches, start_ns));
    rests += rest_ns != 0;
  }
  assert_true(rests > 1000);
}

TEST(every_tick_is_watched_at_a_rate_above_the_kernels) {
  st_watches watches = st_watches_plan(4 * ST_MILLISECOND, ST_MILLISECOND, 12345);
  for (uint64_t now_ns = 0; now_ns < ST_SECOND; now_ns += ST_MILLISECOND) {
    assert_int_equal(st_watches_rest(&watches, now_ns), 0);
    assert_int_equal(st_watched_weight(&watches, st_watched_until(&watches, now_ns) -
                                                     st_watched_until(&watches, 0)),
                     now_ns);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(on_average_a_call_weighs_its_length),
      cmocka_unit_test(the_tick_that_ends_a_rest_is_not_watched),
      cmocka_unit_test(every_tick_is_watched_at_a_rate_above_the_kernels),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
