#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "format/source_file.h"
#include "support/test.h"

// Line ends are so dense that each kind falls on the boundaries between parts.
TEST(a_file_hashes_alike_whole_and_in_parts) {
  enum { LARGEST = 3 * ST_SOURCE_PART_SIZE + 2 };
  static char text[LARGEST];
  uint64_t seed = 1;
  for (size_t round = 0; round < 60; round++) {
    size_t size = (1 + round % 3) * ST_SOURCE_PART_SIZE - 2 + round % 5;
    for (size_t i = 0; i < size; i++)
      text[i] = "\r\nx"[random_below(&seed, 3)];
    if (round % 2)
      memcpy(text, (char[]){'\xef', '\xbb', '\xbf'}, 3);
    char path[] = "/tmp/stacktick-source-XXXXXX";
    int fd = mkstemp(path);
    assert_int_equal(write(fd, text, size), size);
    close(fd);
    st_source_file file;
    st_source_stamp stamp;
    assert_int_equal(st_source_file_read(path, &file), STACKTICK_OK);
    assert_true(st_source_file_stamp(path, &stamp));
    assert_int_equal(stamp.hash, st_source_hash(&file));
    free(file.text);
    unlink(path);
    assert_false(st_source_file_stamp(path, &stamp));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_file_hashes_alike_whole_and_in_parts)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
