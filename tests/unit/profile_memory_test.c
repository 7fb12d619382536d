// Fails each allocation in turn. The build wraps malloc() and its kin for this test.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "export/export.h"
#include "profile/destination.h"
#include "report/diff.h"
#include "report/listing.h"
#include "report/summary.h"
#include "support/failing.h"
#include "support/recording.h"
#include "support/sketch.h"
#include "support/test.h"

WRAP_MALLOC_FAMILY

static const made_up_recording recording = {1, 2, 30};
static uint8_t *file;
static size_t file_size;
static stacktick_profile *profile;
static FILE *sink;

// The work must fail, and say why, exactly when one of its allocations does.
static void fail_each_allocation(stacktick_error (*work)(void)) {
  for (size_t failing = 1;; failing++) {
    allocations_left = (long)failing;
    stacktick_error error = work();
    bool failed = !allocations_left;
    allocations_left = 0;
    if (error != (failed ? STACKTICK_NO_MEMORY : STACKTICK_OK))
      fail_msg("allocation %zu: %s", failing, stacktick_error_message(error));
    if (!failed) {
      assert_true(failing > 2);
      return;
    }
  }
}

static stacktick_error outcome(bool sound) { return sound ? STACKTICK_OK : STACKTICK_NO_MEMORY; }

static stacktick_error write_file(void) {
  return write_made_up_recording(fileno(sink), &recording);
}

static stacktick_error save(void) { return st_profile_write(profile, fileno(sink), "sink", NULL); }

static stacktick_error read_file(void) {
  stacktick_profile *read;
  stacktick_error error = stacktick_profile_parse(file, file_size, "file", &read, NULL);
  stacktick_profile_destroy(read);
  return error;
}

static stacktick_error list_source(void) {
  stacktick_filter filter = {sizeof filter, .function = "main", .file = "*", .fold_dispatch = true};
  stacktick_source_report *lines;
  stacktick_error error =
      stacktick_source_report_create(profile, &filter, STACKTICK_SOURCE_BY_LINE, &lines, NULL);
  if (error)
    return error;
  st_report report = {&(st_printer){sink}};
  st_listing listing = {&report, {lines->profile}};
  bool sound = st_report_init(&report, lines->profile);
  for (size_t i = 0; i < lines->range_count && sound; i++)
    sound = st_print_listing(&listing, &lines->ranges[i]);
  st_source_finder_deinit(&listing.finder);
  st_report_deinit(&report);
  stacktick_source_report_destroy(lines);
  return outcome(sound);
}

static stacktick_error print_report(void) {
  st_report report = {&(st_printer){sink}, .row_limit = 2, .tiers = true, .whole = profile};
  st_trust trust;
  bool sound = st_profile_trust(profile, &trust) && st_report_init(&report, profile) &&
               st_report_threads(&report) && st_report_vm_instances(&report) &&
               st_report_waits(&report) && st_report_functions(&report) &&
               st_report_call_tree(&report) && st_report_callers(&report, 1);
  st_report_deinit(&report);
  return outcome(sound);
}

static stacktick_error compare(void) {
  st_diff diff;
  stacktick_error error =
      st_diff_init(&diff, (const stacktick_profile *[]){profile, profile}, 0, NULL);
  st_diff_deinit(&diff);
  return error;
}

static stacktick_error export_folded(void) {
  return st_export_folded(&(st_export){profile, sink}, NULL);
}

static stacktick_error export_source_report(void) {
  return st_export_source_report(&(st_export){profile, sink}, NULL);
}

TEST(writing_and_reading) {
  fail_each_allocation(write_file);
  fail_each_allocation(save);
  fail_each_allocation(read_file);
}

TEST(reporting) {
  fail_each_allocation(list_source);
  fail_each_allocation(print_report);
  fail_each_allocation(compare);
  fail_each_allocation(export_folded);
  fail_each_allocation(export_source_report);
}

int main(void) {
  sink = fopen("/dev/null", "w");
  file = made_up_recording_bytes(&recording, &file_size);
  profile = sketch("main@" __FILE__ ":3;f@a.py:1;loop x3 vm1\n"
                   "main@" __FILE__ ":4;f@b.py:2;m+0x1#m t1 wait202 held0\n"
                   "main@" __FILE__ ":5;caf\xe9 t5");
  const struct CMUnitTest tests[] = {cmocka_unit_test(writing_and_reading),
                                     cmocka_unit_test(reporting)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  stacktick_profile_destroy(profile);
  free(file);
  fclose(sink);
  return failures;
}
