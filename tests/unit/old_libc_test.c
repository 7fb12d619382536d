// The calls that the agent passes on to, in a libc that has none of the newer ones.
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>

#include "support/test.h"

static void *old_dlsym(void *handle, const char *name) {
  static const char *const missing[] = {"close_range", "closefrom", "epoll_pwait2", "execveat"};
  for (size_t i = 0; i < sizeof missing / sizeof *missing; i++)
    if (strcmp(name, missing[i]) == 0)
      return NULL;
  return dlsym(handle, name);
}

#define dlsym old_dlsym
#include "agent/real.c" // NOLINT(bugprone-suspicious-include)

TEST(calls_that_libc_lacks_fail_with_an_error_number) {
  assert_int_equal(real()->epoll_pwait2(-1, NULL, 0, NULL, NULL), -1);
  assert_int_equal(errno, ENOSYS);
  char *const nothing[] = {NULL};
  assert_int_equal(real()->execveat(AT_FDCWD, "", nothing, nothing, 0), -1);
  assert_int_equal(errno, ENOENT);
  assert_int_equal(real()->close_range(2, 1, 0), -1);
}

TEST(closefrom_closes_from_its_descriptor_on) {
  int kept = fcntl(STDERR_FILENO, F_DUPFD, 200), closed = fcntl(kept, F_DUPFD, kept);
  assert_true(kept >= 0 && closed > kept);
  real()->closefrom(closed);
  assert_int_equal(fcntl(closed, F_GETFD), -1);
  assert_int_equal(close(kept), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(calls_that_libc_lacks_fail_with_an_error_number),
      cmocka_unit_test(closefrom_closes_from_its_descriptor_on),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
