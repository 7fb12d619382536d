// Checksums would stop nearly every input at the door. So the input is also packed, as the fields
// of one more chunk after a sound beginning, and what opens is put through the reports.
#include <stdlib.h>
#include <string.h>

#include "core/macros.h"
#include "export/export.h"
#include "format/chunk.h"
#include "report/diff.h"
#include "report/report.h"
#include "report/summary.h"
#include "support/recording.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void show(const stacktick_profile *profile, FILE *sink) {
  st_printer printer = {sink, 80};
  st_report report = {&printer, .tiers = true, .whole = profile};
  st_trust trust;
  st_diff diff;
  if (!st_profile_trust(profile, &trust) || !st_report_init(&report, profile) ||
      !st_report_kinds_of_time(&report) || !st_report_threads(&report) ||
      !st_report_vm_instances(&report) || !st_report_waits(&report) ||
      !st_report_functions(&report) || !st_report_call_tree(&report) ||
      !st_report_callers(&report, 0) ||
      st_diff_init(&diff, (const stacktick_profile *[]){profile, profile}, 0, NULL) ||
      diff.significant_count || st_export_folded(&(st_export){profile, sink}, NULL) ||
      st_export_source_report(&(st_export){profile, sink}, NULL))
    abort();
  st_print_summary(&printer, &trust, NULL);
  st_diff_deinit(&diff);
  st_report_deinit(&report);
}

static void open_and_show(const uint8_t *head, size_t head_size, const uint8_t *rest,
                          size_t rest_size) {
  static FILE *sink;
  sink = sink ? sink : fopen("/dev/null", "w");
  uint8_t *file = malloc(head_size + rest_size);
  memcpy(mempcpy(file, head, head_size), rest, rest_size);
  stacktick_profile *profile;
  if (stacktick_profile_parse(file, head_size + rest_size, "input", &profile, NULL) == STACKTICK_OK)
    show(profile, sink);
  stacktick_profile_destroy(profile);
  free(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  static uint8_t *sound;
  static size_t sound_size, beginning_size;
  static st_chunk_packer packer;
  if (!sound)
    sound = made_up_recording_bytes(&(made_up_recording){1, 1, 4, .chunk_ends = &beginning_size},
                                    &sound_size);
  open_and_show(sound, ST_PREAMBLE_SIZE, bytes, size);

  st_bytes fields[ST_FIELD_COUNT] = {0};
  for (const uint8_t *at = bytes, *end = bytes + size; end - at > 2;) {
    st_bytes *field = &fields[at[0] % ST_FIELD_COUNT];
    *field = (st_bytes){(uint8_t *)at + 2, ST_MIN(at[1], (size_t)(end - at - 2))};
    at += 2 + field->count;
  }
  packer.sequence = 2; // after the header's chunk, and one more
  if (st_chunk_pack(&packer, fields))
    open_and_show(sound, beginning_size, packer.packed.items, packer.packed.count);
  return 0;
}
