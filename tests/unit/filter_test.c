#include <string.h>

#include "core/macros.h"
#include "support/sketch.h"
#include "support/test.h"

static const char program[] = "main@m.c;Parser.parse@lib/parser.c x4\n"
                              "main@m.c;parse_all@all_parser.c x2 vm3\n"
                              "run;Parser.parse@lib/parser.c;lex t1\n"
                              "other t5\n"
                              "poll t9";

static void assert_leaves(const char *lines, stacktick_filter filter, const char *expected) {
  stacktick_profile *profile = sketch(lines), *filtered;
  filter.struct_size = sizeof filter;
  assert_int_equal(stacktick_profile_filter(profile, &filter, &filtered, NULL), STACKTICK_OK);
  stacktick_profile_destroy(profile);
  assert_folded(filtered, expected);
  stacktick_profile_destroy(filtered);
}

#define LEAVES(expected, ...) assert_leaves(program, (stacktick_filter){__VA_ARGS__}, expected)
#define PARSE "main;Parser.parse 4000\n"
#define PARSE_ALL "main;parse_all 2000\n"
#define LEX "run;Parser.parse;lex 1000\n"

TEST(processes_threads_and_vms_are_chosen_by_name_or_id) {
  LEAVES(LEX, .thread = "thread-1");
  LEAVES(LEX, .thread = "101");
  LEAVES("other 1000\n", .process = "second");
  LEAVES("other 1000\n", .process = "20");
  LEAVES("", .process = "20", .thread = "101");
  LEAVES(PARSE_ALL, .vm = 3);
}

TEST(polled_threads_show_only_on_request) {
  LEAVES("other 1000\npoll 1000\n", .process = "second", .polled = true);
  LEAVES("poll 1000\n", .thread = "thread-9");
  assert_leaves("poll t9\nidle wait0", (stacktick_filter){0}, "poll 1000\nidle 1000\n");
}

TEST(a_time_range_holds_its_start_and_not_its_end) {
  LEAVES("main;Parser.parse 1000\nmain;parse_all 1000\n", .from_ns = 3 * ST_MILLISECOND,
         .to_ns = 5 * ST_MILLISECOND);
}

TEST(the_closest_kind_of_match_wins) {
  LEAVES(PARSE LEX, .function = "parse");
  LEAVES(PARSE_ALL, .function = "_al");
  LEAVES(PARSE LEX PARSE_ALL, .function = "*arse*");
  LEAVES(PARSE LEX, .file = "parser.c");
  LEAVES(PARSE, .function = "parse", .without = "lex");
  LEAVES(PARSE, .function = "main", .file = "lib/parser.c", .without = "absent");
}

TEST(a_pattern_that_matches_nothing_is_an_error) {
  stacktick_profile *profile = sketch(program), *filtered;
  stacktick_failure failure;
  stacktick_filter filter = {sizeof filter, .thread = "1"};
  assert_int_equal(stacktick_profile_filter(profile, &filter, &filtered, &failure),
                   STACKTICK_NOT_FOUND);
  assert_string_equal(failure.message, "no thread in the profile matches '1'");
  filter.struct_size = 0;
  assert_int_equal(stacktick_profile_filter(profile, &filter, &filtered, NULL), STACKTICK_INVALID);
  stacktick_profile_destroy(profile);
}

TEST(dispatch_is_folded_only_into_a_managed_function) {
  stacktick_filter fold = {.fold_dispatch = true};
  assert_leaves("f@a.py;loop;PyObject_Vectorcall;g@a.py;loop\nf@a.py;loop;list_sort", fold,
                "f;g 1000\nf;list_sort 1000\n");
  assert_leaves("main;loop;PyObject_Vectorcall", fold, "main;loop;PyObject_Vectorcall 1000\n");
}

TEST(managed_functions_can_take_all_native_time_below_them) {
  assert_leaves("main;f@a.py;list_sort;key@a.py;malloc\nmain;f@a.py;list_sort\nmain;collect",
                (stacktick_filter){.flags = STACKTICK_FILTER_MANAGED},
                "main;f 1000\nmain;f;key 1000\nmain;collect 1000\n");
}

TEST(folded_names_bring_no_separators) {
  assert_leaves("a\tb\033:1\na\tb\033:2", (stacktick_filter){0}, "a b  2000\n");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(processes_threads_and_vms_are_chosen_by_name_or_id),
      cmocka_unit_test(polled_threads_show_only_on_request),
      cmocka_unit_test(a_time_range_holds_its_start_and_not_its_end),
      cmocka_unit_test(the_closest_kind_of_match_wins),
      cmocka_unit_test(a_pattern_that_matches_nothing_is_an_error),
      cmocka_unit_test(dispatch_is_folded_only_into_a_managed_function),
      cmocka_unit_test(managed_functions_can_take_all_native_time_below_them),
      cmocka_unit_test(folded_names_bring_no_separators)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
