#include "export/output.h"

#include <stdlib.h>

#include "support/test.h"

static void assert_written_as_by_printf(uint64_t number) {
  char expected[64];
  int size = sprintf(expected, "%lu0x%x", number, (uint32_t)number);
  static st_output out;
  out.used = 0;
  st_put_number(&out, number);
  st_put_hex(&out, (uint32_t)number);
  assert_int_equal(out.used, size);
  assert_memory_equal(out.buffer, expected, size);
}

TEST(numbers_of_every_length_are_written_rightly) {
  uint64_t seed = 1;
  for (uint64_t power = 1, digits = 1; digits <= 20; power *= 10, digits++) {
    assert_written_as_by_printf(power - 1);
    assert_written_as_by_printf(power);
    for (size_t i = 0; i < 2000; i++)
      assert_written_as_by_printf(power + random_below(&seed, power));
  }
  for (uint64_t four = 0; four < 10000; four++)
    assert_written_as_by_printf(four * 10001);
  assert_written_as_by_printf(UINT64_MAX);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(numbers_of_every_length_are_written_rightly)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
