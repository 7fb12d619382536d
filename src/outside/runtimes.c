#include "outside/runtimes.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "outside/memory.h"
#include "outside/regions.h"
#include "outside/roster.h"
#include "unwind/self.h"

#define FIRST_WAIT_NS (10 * ST_MILLISECOND)

uintptr_t st_runtimes_symbol(st_target *target, const char *name) {
  for (size_t i = 0; i < target->regions.count; i++) {
    st_code_region *region = &target->regions.items[i];
    st_regions_open(target, region);
    uint64_t value = region->file ? st_code_file_symbol(region->file, name) : 0;
    if (value)
      return region->bias + value;
  }
  return 0;
}

static uintptr_t find_symbol(stacktick_target *view, const char *name) {
  return st_runtimes_symbol(ST_CONTAINER_OF(view, st_target, view), name);
}

// An agent's adapters have said their piece, and have done what these would only advise.
static void note(stacktick_target *view, const char *line) {
  st_target *target = ST_CONTAINER_OF(view, st_target, view);
  if (target->agent != ST_AGENT_WITH_RING)
    st_target_note(target, line);
}

static bool is_open(const st_runtimes *runtimes, const stacktick_adapter *adapter) {
  for (size_t i = 0; i < runtimes->count; i++)
    if (runtimes->adapters[i] == adapter)
      return true;
  return false;
}

void st_runtimes_update(st_target *target, uint64_t now) {
  st_runtimes *runtimes = &target->runtimes;
  if (now < runtimes->next_try_ns)
    return;
  runtimes->wait_ns = ST_MAX(runtimes->wait_ns * 2, FIRST_WAIT_NS);
  runtimes->next_try_ns = now + runtimes->wait_ns;
  target->view =
      (stacktick_target){target->view.pid, st_memory_begin(target, 0, NULL, 0), find_symbol, note};
  for (const stacktick_adapter *const *each = target->outside->adapters; *each; each++) {
    if (runtimes->count == ST_MAX_WALKERS || !(*each)->open || is_open(runtimes, *each))
      continue;
    stacktick_walker *walker = &runtimes->walkers[runtimes->count];
    *walker = (stacktick_walker){0};
    if ((*each)->open(&target->view, walker)) {
      runtimes->adapters[runtimes->count++] = *each;
      runtimes->need_stops |= (*each)->frames_on_heap;
    }
  }
  if (runtimes->count && !runtimes->known)
    runtimes->known = calloc(1, sizeof *runtimes->known);
}

void st_runtimes_close(st_target *target) {
  st_runtimes *runtimes = &target->runtimes;
  for (size_t i = 0; i < runtimes->count; i++)
    if (runtimes->adapters[i]->close)
      runtimes->adapters[i]->close(&runtimes->walkers[i]);
  free(runtimes->known);
  *runtimes = (st_runtimes){0};
}

static uintptr_t robust_list_of(int thread) {
  uintptr_t head = 0;
  size_t size;
  syscall(SYS_get_robust_list, thread, &head, &size);
  return head;
}

// No sample holds it. But glibc tells the kernel of a list in each thread's descriptor, which lies
// as far from the thread pointer there as here.
uintptr_t st_runtimes_thread_pointer(st_watched_thread *thread) {
  if (!thread->thread_pointer) {
    uintptr_t theirs = robust_list_of(thread->id), ours = robust_list_of(0);
    thread->thread_pointer = theirs && ours ? theirs - ours + st_self_thread_pointer() : 0;
  }
  return thread->thread_pointer;
}
