#include "record/recording.h"

#include <sys/utsname.h>
#include <time.h>

#include "base/failure.h"
#include "core/macros.h"
#include "core/timespec.h"
#include "format/trust.h"
#include "record/unknown_sites.h"

bool st_recording_init(st_recording *recording) {
  *recording = (st_recording){.symbolizer = st_symbolizer_create(), .namer = st_namer_create()};
  return recording->symbolizer && recording->namer;
}

void st_recording_deinit(st_recording *recording) {
  if (recording->segment.writer)
    st_recording_end_segment(recording, NULL, NULL);
  while (recording->processes.count)
    st_process_destroy(recording->processes.items[0]);
  ST_FREE(&recording->processes);
  for (size_t i = 0; i < recording->fork_copies.count; i++)
    st_code_map_clear(&recording->fork_copies.items[i].code);
  ST_FREE(&recording->fork_copies);
  st_source_maps_deinit(&recording->source_maps);
  st_namer_destroy(recording->namer);
  if (recording->symbolizer)
    st_symbolizer_destroy(recording->symbolizer);
}

stacktick_error st_recording_begin_segment(st_recording *recording, int fd, const char *name,
                                           st_segment_header header, stacktick_failure *failure) {
  st_segment *segment = &recording->segment;
  // Segments abut, so that a sample read just after a boundary still falls within one.
  uint64_t now = stacktick_now();
  uint64_t start_ns = segment->serial ? segment->start_ns + segment->totals.duration_ns : now;
  struct timespec unix_now;
  clock_gettime(CLOCK_REALTIME, &unix_now);
  struct utsname system = {0};
  uname(&system);
  header.host = system.nodename;
  header.architecture = system.machine;
  header.start_unix_ns = st_nanoseconds(unix_now) - (now - start_ns);
  st_writer *writer = st_writer_create(fd, name, &header);
  if (!writer)
    return st_fail_no_memory(failure);
  *segment = (st_segment){.writer = writer,
                          .serial = segment->serial + 1,
                          .start_ns = start_ns,
                          .start_unix_ns = header.start_unix_ns};
  return STACKTICK_OK;
}

static st_segment *bring_up_to_date(st_recording *recording, bool named) {
  st_segment *segment = &recording->segment;
  segment->totals.duration_ns = stacktick_now() - segment->start_ns;
  for (size_t i = 0; i < recording->processes.count; i++)
    st_unknown_sites_name_from_files(recording->processes.items[i], false);
  if (named)
    st_namer_finish(recording->namer, segment->writer);
  return segment;
}

static stacktick_error unless_out_of_memory(const st_recording *recording, stacktick_error error,
                                            stacktick_failure *failure) {
  return !error && recording->out_of_memory ? st_fail_no_memory(failure) : error;
}

stacktick_error st_recording_flush(st_recording *recording, bool named,
                                   stacktick_failure *failure) {
  st_segment *segment = bring_up_to_date(recording, named);
  stacktick_error error = st_writer_flush(segment->writer, &segment->totals, failure);
  return unless_out_of_memory(recording, error, failure);
}

st_writer *st_recording_leave_segment(st_recording *recording) {
  st_segment *segment = bring_up_to_date(recording, false);
  st_writer *writer = segment->writer;
  char note[ST_TRUST_NOTE_SIZE];
  if (st_source_maps_note(&recording->source_maps, note, sizeof note))
    st_writer_note(writer, note);
  segment->writer = NULL;
  st_map_deinit(&segment->sites);
  for (size_t i = 0; i < recording->processes.count; i++)
    st_process_end_segment(recording->processes.items[i]);
  return writer;
}

stacktick_error st_recording_end_segment(st_recording *recording, st_trust *trust,
                                         stacktick_failure *failure) {
  st_writer *writer = st_recording_leave_segment(recording);
  const st_segment_totals *totals = &recording->segment.totals;
  st_namer_finish(recording->namer, writer);
  if (trust)
    st_writer_trust(writer, totals, trust);
  return unless_out_of_memory(recording, st_writer_finish(writer, totals, failure), failure);
}
