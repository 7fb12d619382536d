#include "profiler/engine.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "capture/emit.h"
#include "core/futex.h"
#include "core/timespec.h"
#include "record/thread.h"

#define PASS_INTERVAL_NS (10 * ST_MILLISECOND)

// The profiler's threads are not sampled, so their time is not the program's either.
static void count_cpu(st_engine *engine) {
  uint64_t own_ns = st_cpu_ns_of(engine->thread) + st_namer_cpu_ns(engine->recording.namer);
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  uint64_t all_ns = st_nanoseconds(time);
  uint64_t cpu_ns = ST_MAX(all_ns - ST_MIN(all_ns, own_ns), engine->cpu_seen_ns);
  if (engine->sampling)
    engine->recording.segment.totals.cpu_ns += cpu_ns - engine->cpu_seen_ns;
  engine->cpu_seen_ns = cpu_ns;
}

void st_engine_take_in(st_engine *engine) {
  if (engine->failure.code) {
    engine->bell.closed = true;
    st_taps_stop(&engine->taps);
    return;
  }
  count_cpu(engine);
  st_process_read(engine->process, false);
  // This reader cannot die apart from its writers, so they may as well wait out a long pass.
  engine->bell.heartbeat_ns = stacktick_now() + ST_SECOND;
  if (engine->taps.passed_over)
    st_writer_note(engine->recording.segment.writer,
                   "Threads that block SIGTRAP were not sampled. Leave it unblocked in them.");
}

stacktick_error st_engine_set_sampling(st_engine *engine, bool sampling) {
  if (sampling == engine->sampling)
    return STACKTICK_OK;
  stacktick_error error = sampling ? st_taps_start(&engine->taps, engine->feed) : STACKTICK_OK;
  count_cpu(engine);
  engine->sampling = sampling && !error;
  if (!engine->sampling)
    st_taps_stop(&engine->taps);
  return error;
}

static void begin_segment(st_engine *engine) {
  st_segment_header header = {.command = program_invocation_name,
                              .interval_ns = engine->interval_ns};
  st_history_begin_segment(&engine->history, &engine->recording, header, &engine->failure);
}

void st_engine_next_segment(st_engine *engine) {
  st_engine_take_in(engine);
  if (!engine->failure.code &&
      !st_history_end_segment(&engine->history, &engine->recording, NULL, &engine->failure))
    begin_segment(engine);
}

static void await_next_pass(st_engine *engine, uint32_t rings) {
  uint64_t now = stacktick_now(), due_ns = now + PASS_INTERVAL_NS;
  do {
    uint64_t search_ns = st_taps_update(&engine->taps), wake_ns = ST_MIN(search_ns, due_ns);
    now = stacktick_now();
    if (wake_ns > now)
      st_futex_wait(&engine->bell.rings, rings, wake_ns - now);
  } while (engine->bell.rings == rings && stacktick_now() < due_ns);
}

static void *run(void *context) {
  st_engine *engine = context;
  pthread_mutex_lock(&engine->mutex);
  for (uint32_t rings = engine->bell.rings; !engine->stopping; rings = engine->bell.rings) {
    st_engine_take_in(engine);
    if (!engine->failure.code) {
      st_namer_kick(engine->recording.namer, engine->recording.segment.writer);
      engine->after_pass(engine->context);
    }
    pthread_mutex_unlock(&engine->mutex);
    await_next_pass(engine, rings);
    pthread_mutex_lock(&engine->mutex);
  }
  pthread_mutex_unlock(&engine->mutex);
  return NULL;
}

static bool open_ring(st_engine *engine, size_t size) {
  size = ST_ROUND_UP(size, _Alignof(st_ring));
  void *memory = aligned_alloc(_Alignof(st_ring), size);
  if (!memory)
    return false;
  engine->channel = st_channel_over(memset(memory, 0, size), size, &engine->bell);
  engine->bell.heartbeat_ns = stacktick_now() + ST_SECOND;
  char program[PATH_MAX];
  st_emit_start(&engine->channel, &(st_start_record){.time_ns = stacktick_now()},
                realpath("/proc/self/exe", program), program_invocation_name);
  return (engine->process = st_process_create(&engine->recording, getpid(), &engine->channel));
}

stacktick_error st_engine_start(st_engine *engine, size_t buffer_size, stacktick_failure *failure) {
  pthread_mutex_init(&engine->mutex, NULL);
  engine->taps = ST_NO_TAPS;
  if (!st_recording_init(&engine->recording) || !open_ring(engine, buffer_size))
    return st_fail_no_memory(failure);
  begin_segment(engine);
  if (engine->failure.code)
    return st_fail(failure, engine->failure.code, "%s", engine->failure.message);
  stacktick_error error =
      stacktick_feed_create(&engine->channel, engine->interval_ns,
                            (st_greeter){st_taps_greet, &engine->taps}, &engine->feed);
  if (error == STACKTICK_LIMIT)
    return st_fail(failure, error, "too many profilers are running in this process");
  if (error)
    return st_fail_no_memory(failure);
  pthread_mutex_lock(&engine->mutex);
  engine->has_thread = st_start_thread(&engine->thread, "stacktick-rings", run, engine);
  pthread_mutex_unlock(&engine->mutex);
  return engine->has_thread
             ? STACKTICK_OK
             : st_fail(failure, STACKTICK_SYSTEM, "cannot start the profiler's thread");
}

void st_engine_stop(st_engine *engine) {
  pthread_mutex_lock(&engine->mutex);
  engine->stopping = true;
  engine->bell.closed = true;
  pthread_mutex_unlock(&engine->mutex);
  st_bell_ring(&engine->bell);
  if (engine->has_thread)
    pthread_join(engine->thread, NULL);
  st_taps_stop(&engine->taps);
  stacktick_feed_destroy(engine->feed);
  st_recording_deinit(&engine->recording);
  st_history_deinit(&engine->history);
  free(engine->channel.ring);
  pthread_mutex_destroy(&engine->mutex);
}
