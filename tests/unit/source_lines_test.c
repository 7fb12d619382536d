// Names, lines and inlined calls, from every way of building and packaging debug data.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/macros.h"
#include "support/naming.h"
#include "support/test.h"

#define BUILD "-O2 -shared -fPIC -ffunction-sections -Wl,--gc-sections"

typedef enum detail { NO_NAMES, SYMBOLS, LINES } detail;

static void check_lines(const named *got, const probed *probe, const char *source) {
  char *folder = realpath(getenv("NAMES"), NULL), path[512];
  snprintf(path, sizeof path, "%s/%s", folder, source);
  free(folder);
  assert_string_equal(got->places[0].name, probe->name);
  assert_string_equal(got->places[0].file, path);
  assert_int_equal(got->places[0].line, probe->line);
  assert_int_equal(got->count > 1, probe->call_line != 0);
  if (probe->call_line) {
    assert_int_equal(got->places[1].line, probe->call_line);
    assert_string_equal(got->places[1].file, path);
    assert_string_equal(got->places[got->count - 1].name, "visit");
  }
}

static void check_same_function(const named_place *a, const named_place *b) {
  assert_string_equal(a->function_file, b->function_file);
  assert_int_equal(a->function_line, b->function_line);
  assert_int_equal(a->function_column, b->function_column);
}

static void check(const char *source, detail expected) {
  library loaded;
  load_library(&loaded, "lib.so");
  st_symbolizer *symbolizer = st_symbolizer_create();
  st_binary *binary = st_symbolizer_open(symbolizer, getpid(), &loaded.mapping, loaded.path);
  named_place innermost[ST_COUNT(loaded.probes)];
  for (size_t i = 0; i < loaded.probe_count; i++) {
    const probed *probe = &loaded.probes[i];
    named got = name_address(binary, probe->address);
    innermost[i] = got.places[0];
    assert_string_equal(got.places[0].module, "lib.so");
    if (expected == LINES) {
      check_lines(&got, probe, source);
      for (size_t earlier = 0; earlier < i; earlier++)
        if (strcmp(innermost[earlier].name, probe->name) == 0)
          check_same_function(&innermost[earlier], &innermost[i]);
      continue;
    }
    const char *name = probe->call_line ? "visit" : probe->name;
    assert_int_equal(got.places[0].line, 0);
    if (expected == SYMBOLS || strcmp(name, "visit") == 0 || strcmp(name, "public_name") == 0)
      assert_string_equal(got.places[0].name, name);
    else
      assert_int_equal(got.places[0].flags, STACKTICK_FUNCTION_UNNAMED);
  }
  assert_int_equal(st_binary_advice(binary) != NULL, expected == NO_NAMES);
  st_symbolizer_destroy(symbolizer);
  dlclose(loaded.handle);
}

static void check_builds(const char *compiler, const char *source) {
  static const char *const FLAGS[] = {"-gdwarf-5",
                                      "-gdwarf-4",
                                      "-g -O0",
                                      "-g -gz",
                                      "-g -flto",
                                      "-gdwarf-5 -gsplit-dwarf",
                                      "-gdwarf-4 -gsplit-dwarf",
                                      "-g -Wl,--compress-debug-sections=zlib-gnu"};
  for (size_t i = 0; i < ST_COUNT(FLAGS); i++) {
    print_message("%s %s %s\n", compiler, FLAGS[i], source);
    shell("%s -O2 -fPIC -ffunction-sections %s -w -c $NAMES/%s -o lib.o && "
          "%s " BUILD " %s lib.o -o lib.so",
          compiler, FLAGS[i], source, compiler, FLAGS[i]);
    check(source, LINES);
  }
  shell("%s " BUILD " $NAMES/%s -o lib.so", compiler, source);
  check(source, SYMBOLS);
}

TEST(c_from_gcc) { check_builds("gcc", "plain.c"); }
TEST(c_from_clang) { check_builds("clang", "plain.c"); }
TEST(cpp_from_gcc) { check_builds("gcc", "scoped.cc"); }
TEST(cpp_from_clang) { check_builds("clang", "scoped.cc"); }

TEST(the_barest_debug_data) {
  shell("gcc -g1 " BUILD " $NAMES/plain.c -o lib.so");
  check("plain.c", LINES);
  shell("clang -gline-tables-only " BUILD " $NAMES/plain.c -o lib.so");
  check("plain.c", LINES);
}

TEST(a_linkage_name_that_cannot_be_demangled) {
  shell("gcc -g " BUILD " $NAMES/scoped.cc -o lib.so && grep -q _ZNK6shapes3Box lib.so && "
        "sed -i s/_ZNK6shapes3Box/_ZNK_hapes_3Box/g lib.so");
  check("scoped.cc", LINES);
}

TEST(a_clang_unit_beside_an_indexed_one) {
  shell("echo 'int other(void) { return 1; }' | gcc -g -fPIC -c -xc - -o other.o && "
        "clang -g " BUILD " other.o $NAMES/plain.c -o lib.so");
  check("plain.c", LINES);
}

TEST(a_source_named_by_a_relative_path) {
  shell("cd $NAMES/.. && gcc -gdwarf-4 " BUILD " ./names/../names/plain.c -o $OLDPWD/lib.so");
  check("plain.c", LINES);
}

TEST(sections_compressed_with_zstd) {
  need("objcopy --help | grep -q zstd");
  shell("gcc -g " BUILD " $NAMES/plain.c -o lib.so && "
        "objcopy --compress-debug-sections=zstd lib.so");
  check("plain.c", LINES);
}

static void check_debug_link(const char *build_id) {
  shell("gcc -g " BUILD " -Wl,--build-id=%s $NAMES/plain.c -o lib.so && "
        "objcopy --only-keep-debug lib.so lib.debug && "
        "objcopy --strip-all --add-gnu-debuglink=lib.debug lib.so",
        build_id);
  check("plain.c", LINES);
  shell("mkdir -p .debug && mv lib.debug .debug && mkfifo lib.debug");
  check("plain.c", LINES);
  shell("rm lib.debug && gcc -g " BUILD " -O1 -Wl,--build-id=%s $NAMES/plain.c -o .debug/lib.debug",
        build_id);
  check("plain.c", NO_NAMES);
}

TEST(a_debug_link_must_match_the_build_id) { check_debug_link("sha1"); }
TEST(a_debug_link_must_match_the_checksum) { check_debug_link("none"); }

TEST(dwarf_shared_by_dwz) {
  need("command -v dwz >/dev/null");
  shell("gcc -g " BUILD " $NAMES/scoped.cc -o lib.so && cp lib.so twin.so && "
        "dwz -m shared.debug lib.so twin.so && test -s shared.debug");
  check("scoped.cc", LINES);
}

TEST(mini_debug_info) {
  shell(
      "gcc " BUILD " $NAMES/plain.c -o lib.so && "
      "objcopy --only-keep-debug -N visit -N public_name -N __inner_name lib.so mini && xz mini && "
      "objcopy --strip-all --add-section .gnu_debugdata=mini.xz lib.so");
  check("plain.c", SYMBOLS);
}

TEST(a_fifo_in_place_of_a_split_unit_is_passed_over) {
  shell("gcc -g -gsplit-dwarf " BUILD " -c $NAMES/plain.c -o lib.o && gcc -shared lib.o -o lib.so "
        "&& rm lib.dwo && mkfifo lib.dwo");
  library loaded;
  load_library(&loaded, "lib.so");
  st_symbolizer *symbolizer = st_symbolizer_create();
  named got = name_address(st_symbolizer_open(symbolizer, getpid(), &loaded.mapping, loaded.path),
                           loaded.probes[0].address);
  assert_string_equal(got.places[0].name, "visit");
  assert_int_equal(got.places[0].line, loaded.probes[0].line);
  st_symbolizer_destroy(symbolizer);
  dlclose(loaded.handle);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(c_from_gcc),
      SCRATCH_TEST(c_from_clang),
      SCRATCH_TEST(cpp_from_gcc),
      SCRATCH_TEST(cpp_from_clang),
      SCRATCH_TEST(the_barest_debug_data),
      SCRATCH_TEST(a_linkage_name_that_cannot_be_demangled),
      SCRATCH_TEST(a_clang_unit_beside_an_indexed_one),
      SCRATCH_TEST(a_source_named_by_a_relative_path),
      SCRATCH_TEST(sections_compressed_with_zstd),
      SCRATCH_TEST(a_debug_link_must_match_the_build_id),
      SCRATCH_TEST(a_debug_link_must_match_the_checksum),
      SCRATCH_TEST(dwarf_shared_by_dwz),
      SCRATCH_TEST(mini_debug_info),
      SCRATCH_TEST(a_fifo_in_place_of_a_split_unit_is_passed_over),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
