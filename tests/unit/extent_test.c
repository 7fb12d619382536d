// Which lines of a source file go into a page for one function.
#include <string.h>

#include "core/macros.h"
#include "support/test.h"
#include "view/extent.h"

static const struct {
  const char *name;
  stacktick_language language;
  uint32_t line;
  st_extent sampled, expected;
  const char *source;
} CASES[] = {
    {"f",
     STACKTICK_LANGUAGE_NATIVE,
     2,
     {4, 4},
     {2, 8},
     "int\nf(void)\n{\n\twork();\n#if 1\nout:\n\treturn 0;\n}\nint secret;\n"},
    {"f",
     STACKTICK_LANGUAGE_NATIVE,
     1,
     {1, 1},
     {1, 1},
     "int f() { return 1; }\n#define SECRET 1\nint g() {\n  secret();\n}\n"},
    {"f",
     STACKTICK_LANGUAGE_NATIVE,
     1,
     {1, 1},
     {1, 1},
     "int f() { return 1; }\n/*\n * secret\n */\n#define SECRET \\\n  1\n"},
    {"f",
     STACKTICK_LANGUAGE_NATIVE,
     1,
     {2, 2},
     {1, 2},
     "  int f()\n  { return 1; }\nprivate:\n    int secret;\n"},
    {"A.f",
     STACKTICK_LANGUAGE_PYTHON,
     2,
     {5, 5},
     {2, 6},
     "class A:\n  @cache\n  def f():\n\n    work()\n    done()\n\n  # secret\n  def g():\n    "
     "pass\n"},
    {"<module>", STACKTICK_LANGUAGE_PYTHON, 1, {3, 3}, {0, 0}, "def g():\n  secret()\nwork()\n"},
    {"(anonymous)",
     STACKTICK_LANGUAGE_JAVASCRIPT,
     1,
     {0, 0},
     {0, 0},
     "function g() {\n  secret();\n}\n"},
    {"A.f",
     STACKTICK_LANGUAGE_JAVA,
     3,
     {4, 4},
     {2, 5},
     "class A {\n  void f() {\n    begin();\n    work();\n  }\n  int secret;\n}\n"},
    {"A.<clinit>",
     STACKTICK_LANGUAGE_JAVA,
     2,
     {2, 2},
     {2, 2},
     "class A {\n  static int a = work();\n  int secret;\n}\n"},
    {"f", STACKTICK_LANGUAGE_NATIVE, 9, {0, 0}, {0, 0}, "int f;\n"},
};

TEST(an_extent_holds_its_function_and_nothing_else) {
  for (size_t i = 0; i < ST_COUNT(CASES); i++) {
    st_source_text text = {.content = {(char *)CASES[i].source}};
    for (const char *at = CASES[i].source; *at; at = strchr(at, '\n') + 1)
      assert_true(ST_PUSH(&text.lines, (st_source_line){at - CASES[i].source, strcspn(at, "\n")}));
    stacktick_function function = {CASES[i].name, .line = CASES[i].line,
                                   .language = CASES[i].language};
    st_extent found = st_find_extent(&text, &function, CASES[i].sampled);
    if (found.first != CASES[i].expected.first || found.last != CASES[i].expected.last)
      fail_msg("lines %u to %u of:\n%s", found.first, found.last, CASES[i].source);
    ST_FREE(&text.lines);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_extent_holds_its_function_and_nothing_else)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
