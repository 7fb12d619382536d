// The part of cmocka that the library's tests use, for a cross compiler that has no cmocka to link.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct CMUnitTest {
  const char *name;
  void (*run)(void **state);
};

static inline void require(int holds, const char *claim, const char *file, int line) {
  if (holds)
    return;
  fprintf(stderr, "%s:%d: not true: %s\n", file, line, claim);
  exit(1);
}

#define assert_true(claim) require(!!(claim), #claim, __FILE__, __LINE__)
#define assert_false(claim) assert_true(!(claim))
#define assert_null(pointer) assert_true((pointer) == NULL)
#define assert_non_null(pointer) assert_true((pointer) != NULL)
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))
#define assert_int_not_equal(a, b) assert_true((uintmax_t)(a) != (uintmax_t)(b))
#define assert_ptr_equal assert_int_equal
#define assert_string_equal(a, b) assert_true(strcmp(a, b) == 0)
#define assert_memory_equal(a, b, size) assert_true(memcmp(a, b, size) == 0)
#define assert_in_range(value, least, most)                                                        \
  assert_true((uintmax_t)(value) - (least) <= (uintmax_t)(most) - (least))

static inline int run_tests(const struct CMUnitTest *tests, size_t count) {
  for (size_t i = 0; i < count; i++) {
    tests[i].run(NULL);
    printf("ok %s\n", tests[i].name);
    fflush(stdout);
  }
  return 0;
}

#define cmocka_unit_test(function)                                                                 \
  { #function, function }
#define cmocka_run_group_tests(tests, setup, teardown)                                             \
  run_tests(tests, sizeof(tests) / sizeof(tests)[0])
