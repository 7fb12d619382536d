#include "profile/tree.h"

#include "import/ids.h"
#include "support/test.h"

TEST(a_tree_has_each_node_once_however_it_grows) {
  uint64_t seed = 1;
  st_tree tree = {0};
  for (uint32_t i = 0, last = STACKTICK_NO_INDEX; i < 3000; i++) {
    uint32_t count = tree.nodes.count, key = random_below(&seed, 3), expected = 0;
    uint32_t caller = random_below(&seed, 2) ? last : (uint32_t)random_below(&seed, count + 1) - 1;
    while (expected < count && (tree.nodes.items[expected].caller != caller ||
                                tree.nodes.items[expected].location != key))
      expected++;
    last = st_tree_node_for(&tree, caller, key);
    assert_int_equal(last, expected);
  }
  st_tree_deinit(&tree);
}

TEST(rows_are_found_by_ids_in_any_order) {
  static const uint64_t given[] = {1, 2, 7, 4, 0, 2, 7, UINT64_MAX};
  static const uint32_t first_row[] = {0, 1, 2, 3, 4, 1, 2, 7};
  st_ids ids = {0};
  for (uint32_t i = 0; i < sizeof given / sizeof *given; i++)
    assert_int_equal(st_add_id(&ids, given[i], i), first_row[i]);
  for (uint32_t i = 0; i < sizeof given / sizeof *given; i++)
    assert_int_equal(st_row_with_id(&ids, given[i]), first_row[i]);
  assert_int_equal(st_row_with_id(&ids, 3), ST_ABSENT);
  st_ids_deinit(&ids);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_tree_has_each_node_once_however_it_grows),
                                     cmocka_unit_test(rows_are_found_by_ids_in_any_order)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
