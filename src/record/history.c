#include "record/history.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/failure.h"

static stacktick_error cannot_buffer(stacktick_failure *failure) {
  return st_fail(failure, STACKTICK_SYSTEM, "cannot keep the profile in memory: %s",
                 strerror(errno));
}

stacktick_error st_history_begin_segment(st_history *history, st_recording *recording,
                                         st_segment_header header, stacktick_failure *failure) {
  if (!history->has_fd)
    history->has_fd = (history->fd = memfd_create("stacktick", MFD_CLOEXEC)) >= 0;
  if (!history->has_fd || ftruncate(history->fd, 0) || lseek(history->fd, 0, SEEK_SET))
    return cannot_buffer(failure);
  return st_recording_begin_segment(recording, history->fd, "the profile", header, failure);
}

// Puts the open segment after the others, without counting it among them.
static stacktick_error read_open_segment(st_history *history, size_t *size,
                                         stacktick_failure *failure) {
  *size = (size_t)lseek(history->fd, 0, SEEK_CUR);
  if (!ST_RESERVE(&history->bytes, *size))
    return st_fail_no_memory(failure);
  ssize_t got = pread(history->fd, history->bytes.items + history->bytes.count, *size, 0);
  return (size_t)got == *size ? STACKTICK_OK : cannot_buffer(failure);
}

stacktick_error st_history_end_segment(st_history *history, st_recording *recording,
                                       st_trust *trust, stacktick_failure *failure) {
  size_t size = 0;
  stacktick_error error = st_recording_end_segment(recording, trust, failure);
  if (error || (error = read_open_segment(history, &size, failure)))
    return error;
  const st_segment *ended = &recording->segment;
  if (!ST_PUSH(&history->segments, (st_past_segment){ended->serial, ended->start_ns,
                                                     ended->sample_count, history->bytes.count}))
    return st_fail_no_memory(failure);
  history->bytes.count += size;
  return STACKTICK_OK;
}

static size_t count_before(const st_history *history, uint64_t serial) {
  size_t count = 0;
  while (count < history->segments.count && history->segments.items[count].serial < serial)
    count++;
  return count;
}

static size_t offset_of(const st_history *history, size_t index) {
  return index < history->segments.count ? history->segments.items[index].offset
                                         : history->bytes.count;
}

stacktick_error st_history_since(st_history *history, st_recording *recording, uint64_t serial,
                                 const uint8_t **bytes, size_t *size, stacktick_failure *failure) {
  size_t open_size = 0;
  stacktick_error error = STACKTICK_OK;
  if (recording->segment.writer && !(error = st_recording_flush(recording, true, failure)))
    error = read_open_segment(history, &open_size, failure);
  if (error)
    return error;
  size_t offset = offset_of(history, count_before(history, serial));
  *bytes = history->bytes.items + offset;
  *size = history->bytes.count - offset + open_size;
  return STACKTICK_OK;
}

void st_history_drop_before(st_history *history, uint64_t serial) {
  size_t dropped = count_before(history, serial), offset = offset_of(history, dropped);
  if (!dropped)
    return;
  history->bytes.count -= offset;
  memmove(history->bytes.items, history->bytes.items + offset, history->bytes.count);
  history->segments.count -= dropped;
  for (size_t i = 0; i < history->segments.count; i++) {
    history->segments.items[i] = history->segments.items[i + dropped];
    history->segments.items[i].offset -= offset;
  }
}

void st_history_deinit(st_history *history) {
  if (history->has_fd)
    close(history->fd);
  ST_FREE(&history->bytes);
  ST_FREE(&history->segments);
  history->has_fd = false;
}
