#include "continuous/intervals.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "core/macros.h"

static void open_file(st_store *store, st_stored_segment *segment) {
  st_intervals *intervals = ST_CONTAINER_OF(store, st_intervals, store);
  segment->fd = st_series_create(intervals->series, segment->name, &segment->failure);
  if (!*intervals->first_path && segment->fd >= 0)
    memcpy(intervals->first_path, segment->name, PATH_MAX);
}

static void note_outcome(st_intervals *intervals, const st_stored_segment *segment) {
  bool failed = segment->failure.code;
  if (failed && !intervals->failing && !segment->last)
    intervals->say("%s. Recording goes on, and intervals are lost until this is mended",
                   segment->failure.message);
  intervals->failing = failed;
  intervals->failed_count += failed;
  intervals->count++;
  if (!failed)
    st_trust_add(&intervals->trust, &segment->trust);
  if (segment->last && intervals->failed_count)
    intervals->say("%" PRIu64 " of %" PRIu64 " intervals could not be written whole",
                   intervals->failed_count, intervals->count);
}

static void close_file(st_store *store, st_stored_segment *segment) {
  st_intervals *intervals = ST_CONTAINER_OF(store, st_intervals, store);
  if (!segment->failure.code && !st_series_publish(segment->name, &segment->failure) &&
      intervals->on_interval && lseek(segment->fd, 0, SEEK_SET) == 0)
    intervals->on_interval(intervals->context, segment->fd, segment->name);
  if (segment->fd >= 0)
    close(segment->fd);
  // What a full disk has cut short must not push whole profiles out.
  if (segment->failure.code && segment->fd >= 0)
    unlink(segment->name);
  st_series_prune(intervals->series);
  note_outcome(intervals, segment);
  segment->trust = intervals->trust;
}

void st_intervals_init(st_intervals *intervals, st_series *series, uint64_t period_ns,
                       st_say_function *say) {
  *intervals =
      (st_intervals){{.period_ns = period_ns, .open = open_file, .close = close_file}, series, say};
}

void st_intervals_abandon(const st_intervals *intervals) {
  if (*intervals->first_path)
    unlink(intervals->first_path);
}
