#include "capture/state.h"

#include "capture/host.h"

const st_host_calls *st_host;
ST_THREAD_LOCAL st_thread *st_this_thread;
st_published st_roaming_vms[ST_MAX_ROAMING_VMS];
st_published st_feeds[ST_MAX_FEEDS];
int st_feed_count;

uint32_t stacktick_vm_id(const stacktick_vm *vm) { return st_vm_of(vm)->id; }

static void count_interrupted(const stacktick_thread *outer, int change) {
  if (outer->vm && outer->state != STACKTICK_STATE_IDLE)
    st_vm_of(outer->vm)->interrupted_threads += change;
}

// A handler must never see one VM with another's data.
static void switch_vm(stacktick_thread *thread, const stacktick_thread *to) {
  __atomic_store_n(&thread->vm, NULL, __ATOMIC_RELAXED);
  thread->data = to->data;
  stacktick_state_enter(thread, to->state);
  __atomic_store_n(&thread->vm, to->vm, __ATOMIC_RELAXED);
}

stacktick_thread stacktick_vm_enter(stacktick_thread *thread, stacktick_vm *vm, void *data) {
  stacktick_thread outer = *thread;
  count_interrupted(&outer, 1);
  switch_vm(thread, &(stacktick_thread){vm, data, STACKTICK_STATE_RUNNING});
  return outer;
}

void stacktick_vm_leave(stacktick_thread *thread, stacktick_thread outer) {
  switch_vm(thread, &outer);
  count_interrupted(&outer, -1);
}
