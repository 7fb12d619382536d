#include "record/namer.h"

#include <pthread.h>

#include "base/vector.h"
#include "core/macros.h"
#include "record/thread.h"

typedef struct job {
  st_binary *binary;
  uint64_t address;
  uint32_t site;
} job;

typedef struct batch {
  ST_VECTOR(job) jobs;
  ST_VECTOR(uint64_t) addresses; // room for the jobs' addresses
} batch;

struct st_namer {
  batch gathering;
  pthread_t thread;
  bool has_thread;

  pthread_mutex_t mutex;
  pthread_cond_t changed;
  batch working; // the thread's while it has jobs
  st_writer *writer;
  bool busy, quitting;

  struct {
    batch rest;
    st_writer *writer;
    void (*then)(void *context);
    void *context;
  } closing; // the thread's while `is_closing`
  _Atomic bool is_closing;
};

typedef struct naming {
  st_name_sink sink;
  st_writer *writer;
  const job *jobs;
  const char *unnamed_module;
} naming;

static void take_name(st_name_sink *sink, size_t index, const st_place *places, size_t count) {
  naming *self = ST_CONTAINER_OF(sink, naming, sink);
  st_writer_name_site(self->writer, self->jobs[index].site, places, count);
  const stacktick_function *function = &places[count - 1].function;
  if (self->unnamed_module || !(function->flags & STACKTICK_FUNCTION_UNNAMED))
    return;
  self->unnamed_module = function->module;
  const char *advice = st_binary_advice(self->jobs[index].binary);
  if (advice && function->module)
    st_writer_advice(self->writer, function->module, advice);
}

static int by_binary_and_address(const void *left, const void *right) {
  const job *a = left, *b = right;
  if (a->binary != b->binary)
    return (uintptr_t)a->binary < (uintptr_t)b->binary ? -1 : 1;
  return (a->address > b->address) - (a->address < b->address);
}

static void name_batch(batch *work, st_writer *writer) {
  job *jobs = work->jobs.items;
  size_t count = work->jobs.count;
  if (count)
    qsort(jobs, count, sizeof *jobs, by_binary_and_address);
  for (size_t first = 0, end = 0; first < count; first = end) {
    for (; end < count && jobs[end].binary == jobs[first].binary; end++)
      work->addresses.items[end - first] = jobs[end].address;
    naming each = {{take_name}, writer, &jobs[first]};
    st_binary_name(jobs[first].binary, work->addresses.items, end - first, &each.sink);
  }
  work->jobs.count = 0;
}

static void close_segment(st_namer *namer) {
  name_batch(&namer->closing.rest, namer->closing.writer);
  namer->closing.then(namer->closing.context);
  namer->is_closing = false;
}

static void *run(void *context) {
  st_namer *namer = context;
  pthread_mutex_lock(&namer->mutex);
  while (!namer->quitting) {
    bool busy = namer->busy;
    if (!busy && !namer->is_closing) {
      pthread_cond_wait(&namer->changed, &namer->mutex);
      continue;
    }
    pthread_mutex_unlock(&namer->mutex);
    if (busy)
      name_batch(&namer->working, namer->writer);
    else
      close_segment(namer);
    pthread_mutex_lock(&namer->mutex);
    if (busy)
      namer->busy = false;
    pthread_cond_broadcast(&namer->changed);
  }
  pthread_mutex_unlock(&namer->mutex);
  return NULL;
}

st_namer *st_namer_create(void) {
  st_namer *namer = malloc(sizeof *namer);
  if (namer)
    *namer = (st_namer){.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
  return namer;
}

static void free_batch(batch *work) {
  ST_FREE(&work->jobs);
  ST_FREE(&work->addresses);
}

void st_namer_destroy(st_namer *namer) {
  if (!namer)
    return;
  if (namer->has_thread) {
    pthread_mutex_lock(&namer->mutex);
    namer->quitting = true;
    pthread_cond_broadcast(&namer->changed);
    pthread_mutex_unlock(&namer->mutex);
    pthread_join(namer->thread, NULL);
  }
  free_batch(&namer->gathering);
  free_batch(&namer->working);
  free_batch(&namer->closing.rest);
  free(namer);
}

bool st_namer_add(st_namer *namer, st_binary *binary, uint64_t address, uint32_t site) {
  batch *work = &namer->gathering;
  return ST_RESERVE(&work->addresses, work->jobs.count + 1) &&
         ST_PUSH(&work->jobs, (job){binary, address, site});
}

static bool start_thread(st_namer *namer) {
  if (!namer->has_thread)
    namer->has_thread = st_start_thread(&namer->thread, "stacktick-names", run, namer);
  return namer->has_thread;
}

static void hand_over(st_namer *namer, batch *emptied) {
  batch gathered = namer->gathering;
  namer->gathering = *emptied;
  *emptied = gathered;
  pthread_cond_broadcast(&namer->changed);
}

void st_namer_kick(st_namer *namer, st_writer *writer) {
  if (!namer->gathering.jobs.count || !start_thread(namer))
    return;
  pthread_mutex_lock(&namer->mutex);
  if (!namer->busy && !namer->is_closing) {
    hand_over(namer, &namer->working);
    namer->writer = writer;
    namer->busy = true;
  }
  pthread_mutex_unlock(&namer->mutex);
}

void st_namer_close(st_namer *namer, st_writer *writer, void (*then)(void *context),
                    void *context) {
  bool has_thread = start_thread(namer);
  pthread_mutex_lock(&namer->mutex);
  hand_over(namer, &namer->closing.rest);
  namer->closing.writer = writer;
  namer->closing.then = then;
  namer->closing.context = context;
  namer->is_closing = true;
  pthread_mutex_unlock(&namer->mutex);
  if (!has_thread)
    close_segment(namer);
}

bool st_namer_is_closing(const st_namer *namer) { return namer->is_closing; }

bool st_namer_is_idle(st_namer *namer) {
  pthread_mutex_lock(&namer->mutex);
  bool idle = !namer->busy && !namer->is_closing;
  pthread_mutex_unlock(&namer->mutex);
  return idle;
}

void st_namer_finish(st_namer *namer, st_writer *writer) {
  pthread_mutex_lock(&namer->mutex);
  while (namer->busy || namer->is_closing)
    pthread_cond_wait(&namer->changed, &namer->mutex);
  pthread_mutex_unlock(&namer->mutex);
  name_batch(&namer->gathering, writer);
}

uint64_t st_namer_cpu_ns(const st_namer *namer) {
  return namer->has_thread ? st_cpu_ns_of(namer->thread) : 0;
}
