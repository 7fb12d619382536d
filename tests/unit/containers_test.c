#include <stdio.h>
#include <string.h>

#include "base/pool.h"
#include "support/test.h"

TEST(map_agrees_with_an_array) {
  enum { KEYS = 500 };
  uint32_t model[KEYS];
  memset(model, 0xff, sizeof model);
  st_map map = {0};
  uint64_t seed = 1;
  for (uint32_t step = 0; step < 50000; step++) {
    uint64_t key = random_below(&seed, KEYS);
    switch (random_below(&seed, 3)) {
    case 0:
      assert_true(st_map_set(&map, key, model[key] = step));
      break;
    case 1:
      if (model[key] == ST_ABSENT)
        model[key] = step;
      assert_int_equal(st_map_intern(&map, key, step), model[key]);
      break;
    default:
      st_map_remove(&map, key);
      model[key] = ST_ABSENT;
    }
    key = random_below(&seed, KEYS);
    assert_int_equal(st_map_get(&map, key), model[key]);
  }
  st_map_deinit(&map);
}

TEST(pool_keeps_one_copy_in_place) {
  st_pool pool = {0};
  const char *first = st_pool_string(&pool, "0");
  for (int i = 0; i < 40000; i++) {
    char text[16];
    int size = snprintf(text, sizeof text, "%d", i % 20000);
    assert_int_equal(st_pool_intern(&pool, text, (size_t)size), i % 20000);
  }
  assert_ptr_equal(st_pool_string(&pool, "0"), first);
  st_pool_deinit(&pool);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(map_agrees_with_an_array),
      cmocka_unit_test(pool_keeps_one_copy_in_place),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
