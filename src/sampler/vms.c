#include "sampler/vms.h"

#include <pthread.h>
#include <stacktick/sized.h>

#include "capture/host.h"
#include "sampler/fork.h"
#include "sampler/lock.h"
#include "sampler/memory.h"
#include "sampler/threads.h"

// Apart from st_lock(), since embedders' callbacks run under it.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static st_vm *vms;
static uint32_t last_id;

// Puts `to` in the first place that holds `from`.
static bool replace(st_published *places, int count, const void *from, void *to) {
  for (int i = 0; i < count; i++) {
    if (places[i].pointer != from)
      continue;
    if (to)
      places[i].pointer = to;
    else
      st_published_withdraw(&places[i]);
    return true;
  }
  return false;
}

stacktick_error stacktick_vm_create(const stacktick_vm_options *options, stacktick_vm **vm) {
  if (st_host)
    return st_host->stacktick_vm_create(options, vm);
  stacktick_vm_options own;
  stacktick_error error = stacktick_sized_copy(&own, sizeof own, options);
  if (error)
    return error;
  if (!vm || (own.walk_every_thread && !own.walker.visit))
    return STACKTICK_INVALID;
  st_vm *created = st_watch_forks() ? st_map_pages(sizeof *created) : NULL;
  if (!created)
    return STACKTICK_NO_MEMORY;
  pthread_mutex_lock(&mutex);
  *created = (st_vm){.handle = {&st_feed_count}, .id = ++last_id, .options = own, .next = vms};
  bool has_room =
      !own.walk_every_thread || replace(st_roaming_vms, ST_MAX_ROAMING_VMS, NULL, created);
  if (has_room)
    vms = created;
  pthread_mutex_unlock(&mutex);
  if (!has_room) {
    munmap(created, sizeof *created);
    return STACKTICK_LIMIT;
  }
  *vm = &created->handle;
  return STACKTICK_OK;
}

void stacktick_vm_destroy(stacktick_vm *vm) {
  if (st_host) {
    st_host->stacktick_vm_destroy(vm);
    return;
  }
  if (!vm)
    return;
  st_vm *doomed = st_vm_of(vm), **link = &vms;
  pthread_mutex_lock(&mutex);
  replace(st_roaming_vms, ST_MAX_ROAMING_VMS, doomed, NULL);
  while (*link != doomed)
    link = &(*link)->next;
  *link = doomed->next;
  pthread_mutex_unlock(&mutex);
  munmap(doomed, sizeof *doomed);
}

bool stacktick_vm_in_use(const stacktick_vm *vm) {
  if (st_host)
    return st_host->stacktick_vm_in_use(vm);
  bool in_use = st_vm_of(vm)->interrupted_threads > 0;
  st_lock();
  for (const st_thread *thread = st_threads; thread && !in_use; thread = thread->next)
    in_use = __atomic_load_n(&thread->handle.vm, __ATOMIC_RELAXED) == vm &&
             __atomic_load_n(&thread->handle.state, __ATOMIC_RELAXED) != STACKTICK_STATE_IDLE;
  st_unlock();
  return in_use || st_vm_of(vm)->interrupted_threads > 0;
}

stacktick_error st_vms_add_feed(stacktick_feed *feed) {
  pthread_mutex_lock(&mutex);
  bool added = replace(st_feeds, ST_MAX_FEEDS, NULL, feed);
  __atomic_add_fetch(&st_feed_count, added, __ATOMIC_SEQ_CST);
  pthread_mutex_unlock(&mutex);
  return added ? STACKTICK_OK : STACKTICK_LIMIT;
}

void stacktick_vms_list_code(void) {
  if (st_host) {
    st_host->stacktick_vms_list_code();
    return;
  }
  pthread_mutex_lock(&mutex);
  for (st_vm *vm = vms; vm; vm = vm->next)
    if (vm->options.list_code)
      vm->options.list_code(vm->options.walker.context, &vm->handle);
  pthread_mutex_unlock(&mutex);
}

void st_vms_remove_feed(const stacktick_feed *feed) {
  pthread_mutex_lock(&mutex);
  __atomic_sub_fetch(&st_feed_count, replace(st_feeds, ST_MAX_FEEDS, feed, NULL), __ATOMIC_SEQ_CST);
  pthread_mutex_unlock(&mutex);
}

void st_vms_reset_after_fork(void) {
  pthread_mutex_init(&mutex, NULL);
  for (int i = 0; i < ST_MAX_ROAMING_VMS; i++)
    st_roaming_vms[i].users = 0;
  for (int i = 0; i < ST_MAX_FEEDS; i++)
    st_feeds[i] = (st_published){.users = 0};
  st_feed_count = 0;
}
