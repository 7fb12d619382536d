#include <errno.h>
#include <string.h>

#include "outside/obstacle.h"
#include "support/test.h"

static const st_obstacle_facts ours = {.exists = true,
                                       .same_user = true,
                                       .dumpable = true,
                                       .paranoid = 2,
                                       .stops_are_harmless = true,
                                       .trace_error = EPERM};

static bool says(st_obstacle_facts facts, const char *words) {
  char text[508];
  st_obstacle_explain(&facts, text, sizeof text);
  return strstr(text, words);
}

TEST(each_yama_scope_binds_whom_the_kernel_says) {
  st_obstacle_facts facts = ours;
  facts.yama_scope = 1;
  assert_true(says(facts, "ptrace_scope is 1"));
  assert_true(says(facts, "ptrace_scope=0"));
  assert_false(says(facts, "perf"));
  facts.descendant = true;
  assert_false(says(facts, "yama"));
  facts.yama_scope = 2;
  assert_true(says(facts, "ptrace_scope is 2"));
  facts.privileged = true;
  assert_false(says(facts, "yama"));
  facts.yama_scope = 3;
  assert_true(says(facts, "until the next boot"));
}

TEST(a_default_ubuntu_names_both_settings) {
  st_obstacle_facts facts = ours;
  facts.perf_error = EACCES;
  facts.paranoid = 4;
  facts.yama_scope = 1;
  assert_true(says(facts, "perf_event_paranoid is 4"));
  assert_true(says(facts, "ptrace_scope is 1"));
}

TEST(a_filter_is_blamed_only_where_there_is_one) {
  st_obstacle_facts facts = ours;
  facts.perf_error = EPERM;
  assert_false(says(facts, "seccomp"));
  facts.filtered = true;
  assert_true(says(facts, "seccomp filter refuses perf events"));
  assert_true(says(facts, "seccomp filter refuses ptrace"));
  facts.perf_error = ENOMEM;
  assert_true(says(facts, "ulimit -l"));
}

TEST(another_user_outranks_the_settings_except_for_root) {
  st_obstacle_facts facts = ours;
  facts.same_user = false;
  facts.yama_scope = 3;
  assert_true(says(facts, "another user"));
  assert_false(says(facts, "yama"));
  facts.privileged = true;
  assert_false(says(facts, "another user"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_yama_scope_binds_whom_the_kernel_says),
      cmocka_unit_test(a_default_ubuntu_names_both_settings),
      cmocka_unit_test(a_filter_is_blamed_only_where_there_is_one),
      cmocka_unit_test(another_user_outranks_the_settings_except_for_root),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
