// The part of cmocka that walk_test uses, since Debian has no cmocka to link statically.
#pragma once

#include <stdio.h>
#include <stdlib.h>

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
#define assert_int_equal(a, b) assert_true((uintmax_t)(a) == (uintmax_t)(b))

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
