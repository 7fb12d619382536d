#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/macros.h"
#include "format/chunk.h"
#include "profile/destination.h"
#include "report/summary.h"
#include "support/recording.h"
#include "support/sketch.h"
#include "support/test.h"

static stacktick_profile *parsed(const void *bytes, size_t size) {
  stacktick_profile *profile;
  stacktick_failure failure;
  if (stacktick_profile_parse(bytes, size, "file", &profile, &failure))
    fail_msg("%s", failure.message);
  return profile;
}

static stacktick_error read_back(int fd, stacktick_profile **profile, stacktick_failure *failure) {
  lseek(fd, 0, SEEK_SET);
  stacktick_error error = stacktick_profile_read(fd, "file", profile, failure);
  close(fd);
  return error;
}

static void assert_same_samples(const stacktick_profile *a, const stacktick_profile *b) {
  char *texts[] = {spell_samples(a), spell_samples(b)};
  assert_string_equal(texts[0], texts[1]);
  free(texts[0]);
  free(texts[1]);
}

static void assert_refused(const void *bytes, size_t size, stacktick_error code,
                           const char *words) {
  stacktick_profile *profile;
  stacktick_failure failure;
  assert_int_equal(stacktick_profile_parse(bytes, size, "file", &profile, &failure), code);
  assert_null(profile);
  if (!strstr(failure.message, words))
    fail_msg("%s", failure.message);
}

TEST(what_is_written_is_read_and_survives_saving) {
  for (uint64_t seed = 0; seed < 40; seed++) {
    stacktick_profile *expected, *again;
    st_trust written, read;
    size_t size;
    made_up_recording recording = {seed << 32, 1 + seed % 4,
                                   5 * seed,   {"command", "host", "x86_64", 77, 1000, seed % 2},
                                   &expected,  &written};
    uint8_t *bytes = made_up_recording_bytes(&recording, &size);
    stacktick_profile *profile = parsed(bytes, size);
    assert_same_samples(profile, expected);
    for (size_t i = 1; i < profile->sample_count; i++)
      assert_true(profile->samples[i - 1].time_ns <= profile->samples[i].time_ns);

    int fd = memfd_create("saved", 0);
    assert_int_equal(st_profile_write(profile, fd, "saved", NULL), STACKTICK_OK);
    assert_int_equal(read_back(fd, &again, NULL), STACKTICK_OK);
    assert_same_samples(again, expected);
    assert_string_equal(again->command, "command");
    assert_string_equal(again->processes[0].host, "host");
    assert_int_equal(again->start_unix_ns, 77);
    assert_int_equal(again->note_count, 3);

    // The summary after recording is the one that the file gives.
    assert_true(st_profile_trust(again, &read));
    assert_memory_equal(&read, &written, offsetof(st_trust, wall));
    assert_int_equal(read.note_count, written.note_count);
    assert_true(read.wall == written.wall && !read.cut_off && read.note_count < 3);
    stacktick_profile_destroy(again);
    stacktick_profile_destroy(profile);
    stacktick_profile_destroy(expected);
    free(bytes);
  }
}

TEST(a_long_recording_is_written_without_being_flushed) {
  stacktick_profile *expected;
  size_t size;
  uint8_t *bytes =
      made_up_recording_bytes(&(made_up_recording){1, 1, 40000, .expected = &expected}, &size);
  stacktick_profile *whole = parsed(bytes, size), *part = parsed(bytes, size - 1000);
  assert_same_samples(whole, expected);
  assert_in_range(part->sample_count, 1, whole->sample_count - 1);
  stacktick_profile_destroy(part);
  stacktick_profile_destroy(whole);
  stacktick_profile_destroy(expected);
  free(bytes);
}

enum { CHUNKS = 3, SAMPLES = 10 };

static size_t samples_within(const size_t *chunk_ends, size_t size) {
  size_t samples = 0;
  for (size_t i = 0; i < CHUNKS; i++)
    samples += chunk_ends[i] <= size ? SAMPLES : 0;
  return samples;
}

TEST(a_cut_off_file_opens_to_its_last_whole_chunk) {
  size_t size, ends[CHUNKS], refused = 0;
  uint8_t *bytes =
      made_up_recording_bytes(&(made_up_recording){2, CHUNKS, SAMPLES, .chunk_ends = ends}, &size);
  uint8_t *longer = malloc(2 * size);
  for (size_t cut = 1; cut < size; cut++) {
    stacktick_profile *profile;
    if (stacktick_profile_parse(bytes, cut, "file", &profile, NULL)) {
      assert_refused(bytes, cut, STACKTICK_MALFORMED, "cut off before its first whole chunk");
      assert_int_equal(++refused, cut);
      continue;
    }
    assert_true(profile->cut_off);
    assert_int_equal(profile->sample_count, samples_within(ends, cut));
    stacktick_profile_destroy(profile);

    // Another segment follows it, or the zeros that a power cut leaves.
    for (size_t zeros = 0; zeros < 2 && bytes[cut]; zeros++) {
      memcpy(mempcpy(longer, bytes, cut), bytes, size);
      memset(longer + cut, 0, zeros * size);
      profile = parsed(longer, cut + size);
      assert_true(profile->cut_off);
      assert_int_equal(profile->sample_count,
                       samples_within(ends, cut) + (zeros ? 0 : CHUNKS * SAMPLES));
      stacktick_profile_destroy(profile);
    }
  }
  assert_in_range(refused, 1, 64);
  free(longer);
  free(bytes);
}

TEST(any_changed_byte_is_noticed) {
  size_t size;
  uint8_t *bytes = made_up_recording_bytes(&(made_up_recording){3, CHUNKS, SAMPLES}, &size);
  uint64_t seed = 3;
  for (size_t at = ST_PREAMBLE_SIZE; at < size; at++) {
    uint8_t bit = 1 << random_below(&seed, 8);
    bytes[at] ^= bit;
    assert_refused(bytes, size, STACKTICK_MALFORMED, "file is damaged at byte");
    bytes[at] ^= bit;
  }
  bytes[ST_MAGIC_SIZE]++;
  assert_refused(bytes, size, STACKTICK_TOO_NEW, "format version 2");
  assert_refused(bytes, 0, STACKTICK_MALFORMED, "file is empty");
  assert_refused("\177ELF\2\1\1\0\0", 9, STACKTICK_MALFORMED, "not a profile");
  free(bytes);
}

// Changes what is inside the chunks, and mends their checksums.
static st_bytes mutated(const uint8_t *bytes, size_t size, uint64_t *seed) {
  st_chunk_reader reader = {"file", bytes, size};
  st_chunk_packer packer = {0};
  st_bytes file = {0};
  assert_int_equal(st_chunk_begin_segment(&reader, NULL), STACKTICK_OK);
  while (st_chunk_next(&reader, NULL) == STACKTICK_OK) {
    st_bytes fields[ST_FIELD_COUNT];
    for (st_field kind = 0; kind < ST_FIELD_COUNT; kind++) {
      st_bytes *field = &fields[kind];
      *field = (st_bytes){(uint8_t *)reader.fields[kind].at,
                          (size_t)(reader.fields[kind].end - reader.fields[kind].at)};
      if (field->count && !random_below(seed, 30))
        field->items[random_below(seed, field->count)] =
            (uint8_t)(random_next(seed) >> (56 + *seed % 8));
      if (field->count && !random_below(seed, 100))
        field->count = random_below(seed, field->count);
    }
    assert_true(st_chunk_pack(&packer, fields));
    assert_true(ST_RESERVE(&file, packer.packed.count));
    if (file.items)
      memcpy(file.items + file.count, packer.packed.items, packer.packed.count);
    file.count += packer.packed.count;
  }
  st_chunk_packer_deinit(&packer);
  st_chunk_reader_deinit(&reader);
  return file;
}

TEST(nonsense_with_right_checksums_is_refused_or_makes_a_sound_profile) {
  size_t size, opened = 0;
  uint8_t *bytes = made_up_recording_bytes(&(made_up_recording){4, CHUNKS, SAMPLES}, &size);
  uint64_t seed = 4;
  enum { ROUNDS = 1500 };
  for (size_t round = 0; round < ROUNDS; round++) {
    st_bytes file = mutated(bytes, size, &seed);
    stacktick_profile *profile;
    if (stacktick_profile_parse(file.items, file.count, "file", &profile, NULL) == STACKTICK_OK) {
      opened++;
      free(spell_samples(profile));
      free(spell_folded(profile));
      stacktick_profile_destroy(profile);
    }
    ST_FREE(&file);
  }
  assert_in_range(opened, ROUNDS / 10, ROUNDS - ROUNDS / 10);
  free(bytes);
}

// Built from docs/file-format.md alone, so a change of layout cannot pass unnoticed.
TEST(a_file_made_by_hand_opens_despite_what_later_releases_add) {
  // clang-format off
  static const char fields[] =
      "\x00\x08" "\0main\0c\0" // strings
      "\x63\x03" "new" // a kind that is unknown
      "\x01\x08" "\2\0\0\0\0\0\0\x2a" // a header with one more number
      "\x02\x06" "\0\7\0\2\2\0" // a process
      "\x03\x05" "\0\0\7\2\0" // a thread
      "\x04\x07" "\2\0\0\0\0\0\0" // a function
      "\x05\x07" "\0\1\0\0\0\0\0" // a site
      "\x06\x02" "\0\1" "\x07\x02" "\0\1" // two stacks
      "\x08\x01" "\0" "\x09\x02" "\xd0\x0f" "\x0a\x01" "\2" "\x0b\x01" "\0" "\x0c\x01" "\0" // a sample
      "\x11\x01" "\0"; // the end
  // clang-format on
  uint8_t file[256] = "\x89STKTCK\n\1\0\0\0", *payload = file + 24;
  uint32_t header[3];
  header[0] = (uint32_t)ZSTD_compress(payload, sizeof file - 24, fields, sizeof fields - 1, 1);
  header[1] = (uint32_t)XXH3_64bits(payload, header[0]);
  header[2] = (uint32_t)XXH3_64bits_withSeed(header, 8, 0);
  memcpy(file + 12, header, sizeof header);
  stacktick_profile *profile = parsed(file, 24 + header[0]);
  assert_false(profile->cut_off);
  assert_string_equal(profile->command, "c");
  assert_folded(profile, "main;main 1\n");
  stacktick_profile_destroy(profile);
}

TEST(a_full_disk_is_reported_and_what_was_written_opens) {
  size_t size, ends[CHUNKS];
  made_up_recording recording = {5, CHUNKS, SAMPLES, .chunk_ends = ends};
  free(made_up_recording_bytes(&recording, &size));
  recording.chunk_ends = NULL;
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  for (size_t room = 100; room < size; room += 97) {
    int fd = memfd_create("small", 0);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){room, usual.rlim_max});
    stacktick_error error = write_made_up_recording(fd, &recording);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_int_equal(error, STACKTICK_IO);
    stacktick_profile *profile;
    assert_int_equal(read_back(fd, &profile, NULL), STACKTICK_OK);
    assert_true(profile->cut_off);
    assert_int_equal(profile->sample_count, samples_within(ends, room));
    stacktick_profile_destroy(profile);
  }
}

static stacktick_error merge(st_segment_header first, st_segment_header second,
                             stacktick_profile **profile, stacktick_failure *failure) {
  int fd = memfd_create("segments", 0);
  write_made_up_recording(fd, &(made_up_recording){6, 1, SAMPLES, first});
  write_made_up_recording(fd, &(made_up_recording){6, 1, SAMPLES, second});
  return read_back(fd, profile, failure);
}

TEST(segments_merge_by_their_start_and_host) {
  st_segment_header early = {.host = "a", .start_unix_ns = 5 * ST_SECOND}, late = early;
  late.start_unix_ns += 3 * ST_SECOND;
  stacktick_profile *profile;
  assert_int_equal(merge(late, early, &profile, NULL), STACKTICK_OK);
  assert_int_equal(profile->start_unix_ns, early.start_unix_ns);
  assert_int_equal(profile->duration_ns, 4 * ST_SECOND);
  assert_int_equal(profile->cpu_ns, 2 * ST_SECOND);
  assert_int_equal(profile->lost[STACKTICK_LOST_KERNEL], 8);
  assert_int_equal(profile->process_count, 1);
  for (size_t i = 0; i < SAMPLES; i++) {
    assert_int_equal(profile->samples[SAMPLES + i].time_ns,
                     profile->samples[i].time_ns + 3 * ST_SECOND);
    assert_int_equal(profile->samples[SAMPLES + i].stack, profile->samples[i].stack);
    assert_int_equal(profile->samples[SAMPLES + i].thread, profile->samples[i].thread);
  }
  stacktick_profile_destroy(profile);

  late.host = "b";
  assert_int_equal(merge(early, late, &profile, NULL), STACKTICK_OK);
  assert_int_equal(profile->process_count, 2);
  assert_string_equal(profile->host, "");
  stacktick_profile_destroy(profile);

  late.wall = true;
  stacktick_failure failure;
  assert_int_equal(merge(early, late, &profile, &failure), STACKTICK_INVALID);
  assert_non_null(strstr(failure.message, "wall-clock time and CPU time"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(what_is_written_is_read_and_survives_saving),
      cmocka_unit_test(a_long_recording_is_written_without_being_flushed),
      cmocka_unit_test(a_cut_off_file_opens_to_its_last_whole_chunk),
      cmocka_unit_test(any_changed_byte_is_noticed),
      cmocka_unit_test(nonsense_with_right_checksums_is_refused_or_makes_a_sound_profile),
      cmocka_unit_test(a_file_made_by_hand_opens_despite_what_later_releases_add),
      cmocka_unit_test(a_full_disk_is_reported_and_what_was_written_opens),
      cmocka_unit_test(segments_merge_by_their_start_and_host)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
