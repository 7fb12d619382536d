// Samplers and profilers among many threads. No test installs a handler, so one late tick kills the
// process. `make sanitize` also runs this under ThreadSanitizer. An argument multiplies the rounds.
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/embedding.h"

enum { WORKERS = 6, CONTROLLERS = 4 };
#define INTERVAL_NS (50 * ST_MICROSECOND)

static int scale = 1;
static _Atomic bool quitting;
static _Atomic int ticks, faults;

static struct worker {
  pthread_t thread;
  _Atomic int id;
  void (*work)(void);
} workers[WORKERS];

static void *run_worker(void *context) {
  struct worker *self = context;
  stacktick_thread *handle;
  if ((self - workers) % 2)
    faults += stacktick_thread_attach(&handle) != STACKTICK_OK;
  self->id = gettid();
  while (!quitting)
    self->work();
  return NULL;
}

static void start_workers(void (*work)(void)) {
  quitting = false;
  ticks = faults = 0;
  for (struct worker *each = workers; each < workers + WORKERS; each++) {
    each->id = 0;
    each->work = work;
    each->thread = spawn(run_worker, each);
    while (!each->id)
      usleep(100);
  }
}

static void stop_workers(void) {
  quitting = true;
  for (int i = 0; i < WORKERS; i++)
    pthread_join(workers[i].thread, NULL);
  assert_int_equal(faults, 0);
}

// The naps leave the controllers a core.
static void work_and_nap(void) {
  burn(50 * ST_MICROSECOND);
  usleep(100);
}

// `stopped` is a plain variable, so that ThreadSanitizer checks the order that stop promises.
static void walk(void *stopped, const stacktick_tick *tick) {
  stacktick_frame frames[32];
  stacktick_sample_info info;
  stacktick_sample_stack(&tick->registers, frames, ST_COUNT(frames), &info);
  faults += (stopped && *(bool *)stopped) || !info.frame_count;
  ticks++;
}

static void cycle(uint64_t *seed) {
  bool *stopped = calloc(1, sizeof *stopped);
  int id = workers[random_below(seed, WORKERS)].id;
  stacktick_sampler *sampler = started_sampler(walk, stopped, id, INTERVAL_NS);
  if (random_below(seed, 2))
    faults += stacktick_sampler_sample_now(sampler) != STACKTICK_OK;
  usleep(random_below(seed, 200));
  stacktick_sampler_stop(sampler);
  *stopped = true;
  stacktick_sampler_destroy(sampler);
  free(stopped);
}

static void *control(void *first_seed) {
  uint64_t seed = (uintptr_t)first_seed << 32;
  for (int round = 0; round < 750 * scale; round++)
    cycle(&seed);
  return NULL;
}

TEST(many_threads_start_and_stop_samplers) {
  start_workers(work_and_nap);
  pthread_t controllers[CONTROLLERS];
  for (uintptr_t i = 0; i < CONTROLLERS; i++)
    controllers[i] = spawn(control, (void *)i);
  for (int i = 0; i < CONTROLLERS; i++)
    pthread_join(controllers[i], NULL);
  stop_workers();
  assert_true(ticks > 0);
}

TEST(each_stop_is_the_last) {
  start_workers(work_and_nap);
  control((void *)CONTROLLERS);
  stop_workers();
  assert_true(ticks > 0);
}

static void *end_while_sampled(void *sampler) {
  stacktick_thread *handle;
  faults += stacktick_thread_attach(&handle) != STACKTICK_OK;
  *(stacktick_sampler **)sampler = started_sampler(walk, NULL, 0, INTERVAL_NS);
  burn(200 * ST_MICROSECOND);
  return NULL;
}

TEST(threads_end_before_their_samplers) {
  for (int round = 0; round < 100 * scale; round++) {
    stacktick_sampler *sampler;
    pthread_join(spawn(end_while_sampled, &sampler), NULL);
    stacktick_sampler_destroy(sampler);
  }
  assert_int_equal(faults, 0);
}

// ThreadSanitizer cannot see the loader's own lock, so dlopen is under the mutex too.
static void take_locks(void) {
  static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&mutex);
  void *library = dlopen("libresolv.so.2", RTLD_NOW);
  if (library)
    dlclose(library);
  for (int size = 2000; size < 200000; size += 1000) {
    void *volatile block = malloc(size);
    free(block);
  }
  pthread_mutex_unlock(&mutex);
  faults += !library;
}

TEST(ticks_inside_malloc_dlopen_and_a_mutex_never_deadlock) {
  start_workers(take_locks);
  stacktick_sampler *samplers[WORKERS];
  for (int i = 0; i < WORKERS; i++)
    samplers[i] = started_sampler(walk, NULL, workers[i].id, 2 * INTERVAL_NS);
  for (int i = 0; ticks < 2000 * scale; i++) {
    assert_ok(stacktick_sampler_sample_now(samplers[i % WORKERS]));
    usleep(200);
  }
  for (int i = 0; i < WORKERS; i++)
    stacktick_sampler_destroy(samplers[i]);
  stop_workers();
}

static void sample_self(void) {
  stacktick_sampler *sampler = started_sampler(walk, NULL, 0, INTERVAL_NS);
  work_and_nap();
  stacktick_sampler_destroy(sampler);
}

TEST(fork_amid_starts_and_stops) {
  start_workers(sample_self);
  for (int round = 0; round < 40 * scale; round++) {
    pid_t child = fork();
    if (!child) {
      sample_self();
      _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
  }
  stop_workers();
}

static void *attach_and_work(void *unused) {
  faults += stacktick_thread_set_name("brief") != STACKTICK_OK;
  burn(2 * ST_MILLISECOND);
  return unused;
}

static void *start_and_stop(void *profiler) {
  char name[16];
  snprintf(name, sizeof name, "%d", gettid());
  stacktick_vm *vm = plain_vm();
  for (int round = 0; round < 10 * scale; round++) {
    assert_ok(stacktick_profiler_start(profiler, name, NULL));
    assert_ok(add_code(vm, gettid(), 1, name, 0));
    pthread_join(spawn(attach_and_work, NULL), NULL);
    assert_ok(add_sample(gettid(), 1));
    assert_ok(round % 2 ? stacktick_profiler_resume(profiler) : stacktick_profiler_pause(profiler));
    stacktick_profile *profile = stop_profile(profiler, name);
    faults += !profile->duration_ns;
    stacktick_profile_destroy(profile);
  }
  stacktick_vm_destroy(vm);
  return NULL;
}

TEST(many_threads_share_a_profiler) {
  stacktick_profiler *profiler;
  assert_ok(stacktick_profiler_create(NULL, &profiler, NULL));
  pthread_t threads[4];
  for (size_t i = 0; i < ST_COUNT(threads); i++)
    threads[i] = spawn(start_and_stop, profiler);
  for (size_t i = 0; i < ST_COUNT(threads); i++)
    pthread_join(threads[i], NULL);
  stacktick_profiler_destroy(profiler);
  assert_int_equal(faults, 0);
}

int main(int argc, char **argv) {
  scale = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(many_threads_start_and_stop_samplers),
      cmocka_unit_test(each_stop_is_the_last),
      cmocka_unit_test(threads_end_before_their_samplers),
      cmocka_unit_test(ticks_inside_malloc_dlopen_and_a_mutex_never_deadlock),
      cmocka_unit_test(fork_amid_starts_and_stops),
      cmocka_unit_test(many_threads_share_a_profiler)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
