#include "continuous/flight.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/failure.h"
#include "core/macros.h"
#include "profile/destination.h"

// A save is longer than asked for by up to one segment, and each segment repeats its names.
enum { SEGMENTS = 10 };
#define SHORTEST_SEGMENT_NS (100 * ST_MILLISECOND)

static void open_memory(st_store *store, st_stored_segment *segment) {
  (void)store;
  snprintf(segment->name, sizeof segment->name, "the profile in memory");
  if ((segment->fd = memfd_create("stacktick-segment", MFD_CLOEXEC)) < 0)
    st_fail(&segment->failure, STACKTICK_SYSTEM, "cannot keep the profile in memory: %s",
            strerror(errno));
}

static bool take_signal(st_store *store) {
  (void)store;
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGUSR2);
  return sigtimedwait(&only, NULL, &(struct timespec){0}) == SIGUSR2;
}

static void drop_old_segments(st_flight *flight) {
  st_held_segment *held = flight->held.items;
  size_t first = flight->held.count;
  for (uint64_t kept_ns = 0; first && kept_ns < flight->length_ns;)
    kept_ns += held[--first].trust.duration_ns;
  if (!first)
    return;
  for (size_t i = 0; i < first; i++)
    close(held[i].fd);
  flight->held.count -= first;
  memmove(held, held + first, flight->held.count * sizeof *held);
}

static stacktick_error write_held(const st_flight *flight, int fd, const char *name,
                                  stacktick_failure *failure) {
  for (size_t i = 0; i < flight->held.count; i++) {
    ssize_t size;
    for (off_t offset = 0; (size = sendfile(fd, flight->held.items[i].fd, &offset, INT_MAX)) > 0;)
      continue;
    if (size < 0)
      return st_fail(failure, STACKTICK_IO, "cannot write %s: %s", name, strerror(errno));
  }
  return STACKTICK_OK;
}

// The file that was there before this recording is kept, as for any other.
static stacktick_error save_as_latest(st_flight *flight, stacktick_failure *failure) {
  char old[PATH_MAX];
  snprintf(old, sizeof old, "%s.old", flight->latest_path);
  if (!flight->has_saved)
    rename(flight->latest_path, old);
  flight->has_saved = true;
  st_destination output;
  stacktick_error error = st_destination_open(&output, flight->latest_path, failure);
  return error
             ? error
             : st_destination_close(&output,
                                    write_held(flight, fileno(output.stream), output.name, failure),
                                    failure);
}

static stacktick_error save(st_flight *flight, char path[PATH_MAX], stacktick_failure *failure) {
  int fd = st_series_create(flight->series, path, failure);
  if (fd < 0)
    return failure->code;
  stacktick_error error = write_held(flight, fd, path, failure);
  if (error || (error = st_series_publish(path, failure)))
    unlink(path);
  close(fd);
  st_series_prune(flight->series);
  return error ? error : save_as_latest(flight, failure);
}

static void hold(st_store *store, st_stored_segment *segment) {
  st_flight *flight = ST_CONTAINER_OF(store, st_flight, store);
  // A segment that memory ran out for is cut off, which readers allow for and report.
  if (segment->fd >= 0 && !ST_PUSH(&flight->held, (st_held_segment){segment->fd, segment->trust}))
    close(segment->fd);
  drop_old_segments(flight);
  if (!segment->asked_for && !segment->last)
    return;
  segment->trust = (st_trust){0};
  for (size_t i = 0; i < flight->held.count; i++)
    st_trust_add(&segment->trust, &flight->held.items[i].trust);
  stacktick_error error = save(flight, segment->name, &segment->failure);
  if (error && !segment->last)
    flight->say("%s. Recording goes on", segment->failure.message);
  else if (!flight->quiet && !segment->last)
    flight->say("saved the last %.1f s in %s", (double)segment->trust.duration_ns / ST_SECOND,
                segment->name);
}

void st_flight_init(st_flight *flight, st_series *series, const char *latest_path,
                    uint64_t length_ns, st_say_function *say) {
  st_store store = {.period_ns = ST_MAX(length_ns / SEGMENTS, SHORTEST_SEGMENT_NS),
                    .in_memory = true,
                    .open = open_memory,
                    .wants_cut = take_signal,
                    .close = hold};
  *flight = (st_flight){store, series, latest_path, say, .length_ns = length_ns};
}
