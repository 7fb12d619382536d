#include "outside/events.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/mix.h"
#include "outside/machine.h"

enum {
  LARGEST_BUFFER = 4 << 20,
  ALL_BUFFERS = 64 << 20,
  SMALLEST_BUFFER = 64 << 10,
  LARGEST_STACK_COPY = 62 << 10, // a record's size has 16 bits
  SMALLEST_STACK_COPY = 8 << 10,
};
// A buffer holds this much of its CPU's time.
#define BUFFERED_NS (32 * ST_MILLISECOND)

static void unmap_buffers(st_events *events) {
  for (size_t i = 0; i < events->buffers.count; i++)
    st_perf_buffer_unmap(&events->buffers.items[i].ring);
}

static bool map_buffers(st_events *events, size_t size) {
  bool mapped = true;
  for (size_t i = 0; mapped && i < events->buffers.count; i++)
    mapped = st_perf_buffer_map(&events->buffers.items[i].ring, events->buffers.items[i].descriptor,
                                size);
  if (!mapped)
    unmap_buffers(events);
  return mapped;
}

// Buffers belong to idle events of our own, so that they outlast any thread that is sampled.
static int make_buffers(st_events *events, uint64_t interval_ns) {
  int error = ENOMEM;
  for (int cpu = 0, count = (int)sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++) {
    struct perf_event_attr idle = {
        .config = PERF_COUNT_SW_DUMMY, .disabled = true, .exclude_kernel = true};
    int descriptor = ST_RESERVE(&events->buffers, 1) ? st_perf_open(&idle, 0, cpu) : -1;
    if (descriptor >= 0)
      events->buffers.items[events->buffers.count++] = (st_event_buffer){descriptor, cpu};
    else if ((error = errno) != ENODEV)
      return error;
  }
  if (!events->buffers.count)
    return error;
  // Locked memory is limited, and only trying tells how much of it is left.
  for (size_t size = LARGEST_BUFFER; size >= SMALLEST_BUFFER; size /= 2) {
    uint64_t share = size / (BUFFERED_NS / interval_ns + 1) / 8 * 8;
    events->stack_size = (uint32_t)ST_MIN(ST_MAX(share, SMALLEST_STACK_COPY), LARGEST_STACK_COPY);
    events->buffered_ns = size / events->stack_size * interval_ns;
    if (size * events->buffers.count <= ALL_BUFFERS && map_buffers(events, size))
      return 0;
  }
  return ENOMEM;
}

static int create_events(st_outside *outside) {
  st_events *events = calloc(1, sizeof *events);
  int error = events ? make_buffers(events, outside->interval_ns) : ENOMEM;
  if (error) {
    st_events_destroy(events);
    return error;
  }
  int probe = st_perf_open(&(struct perf_event_attr){.config = PERF_COUNT_SW_DUMMY}, 0, -1);
  events->sees_kernel = probe >= 0;
  if (probe >= 0)
    close(probe);
  outside->events = events;
  return 0;
}

// An inherited event keeps its period for good. One that is 2 to 4% off the interval drifts through
// any work that repeats at a round rate.
static uint64_t draw_period(st_outside *outside) {
  uint64_t least = outside->interval_ns / 50;
  uint64_t drift = least + st_random_below(&outside->random, least + 1);
  return st_random_below(&outside->random, 2) ? outside->interval_ns + drift
                                              : outside->interval_ns - drift;
}

static int open_on_cpu(st_outside *outside, int thread, const st_event_buffer *buffer) {
  st_events *events = outside->events;
  struct perf_event_attr event = {
      .config = PERF_COUNT_SW_TASK_CLOCK,
      .sample_period = draw_period(outside),
      .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_PERIOD |
                     PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
      .inherit = true,
      .exclude_kernel = !events->sees_kernel,
      .exclude_callchain_kernel = !events->sees_kernel,

      .mmap = true,
      .mmap2 = true,
      .comm = true,
      .comm_exec = true,
      .task = true,
      .sample_id_all = true,
      .sample_regs_user = st_sampled_registers,
      .sample_stack_user = events->stack_size};
  if (!ST_RESERVE(&events->open, 1))
    return ENOMEM;
  int descriptor = st_perf_open(&event, thread, buffer->cpu);
  if (descriptor < 0)
    return errno;
  events->open.items[events->open.count++] = (st_open_event){descriptor, thread};
  struct rlimit limit;
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)descriptor > limit.rlim_cur / 4 * 3)
    return EMFILE;
  return ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, buffer->descriptor) ? errno : 0;
}

int st_events_open(st_outside *outside, int thread) {
  int error = outside->events ? 0 : create_events(outside);
  st_events *events = outside->events;
  for (size_t i = 0; !error && i < events->buffers.count; i++)
    error = open_on_cpu(outside, thread, &events->buffers.items[i]);
  if (error && events)
    st_events_close(events, thread);
  return error;
}

static void close_at(st_events *events, size_t index) {
  close(events->open.items[index].descriptor);
  events->open.items[index] = events->open.items[--events->open.count];
}

bool st_events_close(st_events *events, int thread) {
  size_t before = events->open.count;
  for (size_t i = before; i-- > 0;)
    if (events->open.items[i].thread == thread)
      close_at(events, i);
  return events->open.count < before;
}

void st_events_close_spent(st_events *events) {
  for (size_t i = events->open.count; i-- > 0;) {
    struct pollfd state = {events->open.items[i].descriptor};
    if (poll(&state, 1, 0) == 1 && state.revents & POLLHUP)
      close_at(events, i);
  }
}

static uint64_t next_time(const st_perf_buffer *buffer) {
  if (buffer->tail == buffer->head)
    return UINT64_MAX;
  const struct perf_event_header *record = st_perf_buffer_at(buffer, 0);
  size_t origin =
      record->type == PERF_RECORD_SAMPLE ? sizeof *record : record->size - sizeof(st_event_origin);
  return *(const uint64_t *)st_perf_buffer_at(buffer, origin + offsetof(st_event_origin, time_ns));
}

void st_events_drain(st_outside *outside) {
  st_events *events = outside->events;
  if (!events)
    return;
  // A later record could depend on one that has yet to reach another CPU's buffer.
  uint64_t until_ns = stacktick_now();
  st_event_buffer *buffers = events->buffers.items;
  for (size_t i = 0; i < events->buffers.count; i++)
    st_perf_buffer_look(&buffers[i].ring);
  for (;;) {
    size_t earliest = 0;
    uint64_t earliest_ns = UINT64_MAX;
    for (size_t i = 0; i < events->buffers.count; i++) {
      uint64_t time_ns = next_time(&buffers[i].ring);
      earliest = time_ns < earliest_ns ? i : earliest;
      earliest_ns = ST_MIN(time_ns, earliest_ns);
    }
    if (earliest_ns > until_ns)
      return;
    st_perf_buffer *ring = &buffers[earliest].ring;
    st_event_record_take(outside, earliest, st_perf_buffer_record(ring, events->joined));
    st_perf_buffer_advance(ring);
  }
}

void st_events_destroy(st_events *events) {
  if (!events)
    return;
  while (events->open.count)
    close_at(events, 0);
  unmap_buffers(events);
  for (size_t i = 0; i < events->buffers.count; i++)
    close(events->buffers.items[i].descriptor);
  ST_FREE(&events->open);
  ST_FREE(&events->buffers);
  free(events);
}
