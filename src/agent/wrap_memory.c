// mlockall() fails when the whole address space is over the limit on locked memory, and the
// agent's mappings alone can be. Then the program's own are locked one by one.
#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "agent/agent.h"
#include "agent/real.h"
#include "core/syscall.h"
#include "sampler/lock.h"
#include "sampler/threads.h"

typedef struct area {
  uintptr_t start, end;
} area;

extern char __ehdr_start[] __attribute__((visibility("hidden")));
extern char _end[] __attribute__((visibility("hidden")));

static void prefer_first(area *first, area within, const void *start, const void *end) {
  uintptr_t page = (uintptr_t)getpagesize();
  area ours = {(uintptr_t)start / page * page, ST_ROUND_UP((uintptr_t)end, page)};
  if (ours.start < within.end && ours.end > within.start && ours.start < first->start)
    *first = ours;
}

// The lowest of the agent's larger areas that overlaps `within`; with none, an empty one at its
// end.
static area first_of_ours(area within) {
  area first = {within.end, within.end};
  const char *ring = (const char *)st_agent.feed->channel.ring;
  prefer_first(&first, within, __ehdr_start, _end);
  prefer_first(&first, within, st_agent.feed, st_agent.feed + 1);
  prefer_first(&first, within, ring, ring + ST_RING_SIZE);
  for (st_thread *thread = st_threads; thread; thread = thread->next) {
    const stacktick_tap *tap = st_agent_thread_of(thread)->tap;
    prefer_first(&first, within, thread->handler_stack_low, thread + 1);
    if (tap)
      prefer_first(&first, within, tap, tap->stacks[0] + ST_MAX_FRAMES);
  }
  return first;
}

// `line` is from /proc/self/maps.
static bool lock_mapping(const char *line, int flags) {
  char *rest;
  area left = {.start = strtoul(line, &rest, 16)};
  left.end = strtoul(rest + 1, &rest, 16);
  if (rest[1] != 'r' || strstr(rest, "[v") || strstr(rest, "[perf_event]"))
    return true;
  while (left.start < left.end) {
    area ours = first_of_ours(left);
    if (ours.start > left.start && ST_SYSCALL(SYS_mlock2, left.start, ours.start - left.start,
                                              flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0))
      return false;
    left.start = ours.end;
  }
  return true;
}

static bool lock_own_mappings(int flags) {
  long fd = ST_SYSCALL(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  bool locked = fd >= 0;
  char line[128], byte;
  for (size_t length = 0; locked && ST_SYSCALL(SYS_read, fd, &byte, 1) == 1;) {
    if (byte != '\n') {
      line[length] = byte;
      length += length < sizeof line - 1;
      continue;
    }
    line[length] = '\0';
    length = 0;
    locked = lock_mapping(line, flags);
  }
  ST_SYSCALL(SYS_close, fd);
  return locked;
}

ST_WRAPPER int mlockall(int flags) {
  int saved_errno = errno, result = real()->mlockall(flags);
  if (result == 0 || errno != ENOMEM || !st_agent_is_sampling())
    return result;
  st_lock();

  bool locked = (!(flags & MCL_FUTURE) || real()->mlockall(flags & ~MCL_CURRENT) == 0) &&
                lock_own_mappings(flags);
  st_unlock();
  if (!locked)
    munlockall();
  errno = locked ? saved_errno : ENOMEM;
  return locked ? 0 : -1;
}
