#include "sampler/samplers.h"

#include <stacktick/sized.h>
#include <unistd.h>

#include "capture/dispatch.h"
#include "capture/host.h"
#include "sampler/fork.h"
#include "sampler/handler.h"
#include "sampler/kernel.h"
#include "sampler/lock.h"
#include "sampler/memory.h"

// Below this, a thread would do little but take samples.
#define SHORTEST_INTERVAL_NS (50 * ST_MICROSECOND)

static uint32_t sampler_count;
static stacktick_sampler *free_samplers;

static stacktick_error take_sampler(stacktick_sampler **sampler) {
  if (free_samplers) {
    *sampler = free_samplers;
    free_samplers = free_samplers->next_free;
    return STACKTICK_OK;
  }
  uint32_t chunk = sampler_count / ST_SAMPLERS_PER_CHUNK;
  if (chunk == ST_SAMPLER_CHUNKS)
    return STACKTICK_LIMIT;
  if (!st_sampler_chunks[chunk])
    st_sampler_chunks[chunk] = st_map_pages(sizeof(stacktick_sampler[ST_SAMPLERS_PER_CHUNK]));
  if (!st_sampler_chunks[chunk])
    return STACKTICK_NO_MEMORY;
  *sampler = &st_sampler_chunks[chunk][sampler_count % ST_SAMPLERS_PER_CHUNK];
  (*sampler)->index = sampler_count++;
  return STACKTICK_OK;
}

stacktick_error stacktick_sampler_create(const stacktick_sampler_options *options,
                                         stacktick_sampler **sampler) {
  if (st_host)
    return st_host->stacktick_sampler_create(options, sampler);
  stacktick_sampler_options own;
  stacktick_error error = stacktick_sized_copy(&own, sizeof own, options);
  if (error)
    return error;
  if (!sampler || !own.sample_stack || own.thread_id < 0 ||
      (own.interval_ns && own.interval_ns < SHORTEST_INTERVAL_NS))
    return STACKTICK_INVALID;
  if (!st_watch_forks())
    return STACKTICK_NO_MEMORY;
  own.thread_id = own.thread_id ? own.thread_id : (int)ST_SYSCALL(SYS_gettid);
  st_lock();
  error = take_sampler(sampler);
  if (!error) {
    (*sampler)->options = own;
    (*sampler)->clock = (st_clock){0};
  }
  st_unlock();
  return error;
}

static stacktick_error start(stacktick_sampler *sampler) {
  st_clock *clock = &sampler->clock;
  clock->thread_id = sampler->options.thread_id;
  if (ST_SYSCALL(SYS_tgkill, getpid(), clock->thread_id, 0))
    return STACKTICK_NOT_FOUND;
  clock->signal = st_handler_acquire();
  if (!clock->signal)
    return STACKTICK_SYSTEM;
  sampler->generation++;
  sampler->pace = (st_pace){0};
  clock->cookie = st_sampler_cookie(sampler);
  clock->interval_ns = sampler->options.interval_ns;
  if (!clock->perf)
    clock->perf = st_kernel_perf_access();
  if (clock->interval_ns && !st_clock_start(clock)) {
    st_handler_release();
    return STACKTICK_SYSTEM;
  }
  sampler->started.pointer = sampler;
  return STACKTICK_OK;
}

stacktick_error stacktick_sampler_start(stacktick_sampler *sampler) {
  if (st_host)
    return st_host->stacktick_sampler_start(sampler);
  if (!sampler)
    return STACKTICK_INVALID;
  st_lock();
  stacktick_error error = sampler->started.pointer ? STACKTICK_WRONG_STATE : start(sampler);
  st_unlock();
  return error;
}

void stacktick_sampler_stop(stacktick_sampler *sampler) {
  if (st_host) {
    st_host->stacktick_sampler_stop(sampler);
    return;
  }
  st_lock();
  if (sampler && sampler->started.pointer) {
    st_published_withdraw(&sampler->started);
    st_requested_samples -= atomic_exchange(&sampler->requested, false);
    bool had_event = sampler->clock.event;
    st_clock_stop(&sampler->clock);
    if (had_event)
      st_handler_expect_straggler(sampler->clock.thread_id);
    st_handler_release();
  }
  st_unlock();
}

void stacktick_sampler_destroy(stacktick_sampler *sampler) {
  if (st_host) {
    st_host->stacktick_sampler_destroy(sampler);
  } else if (sampler) {
    st_lock();
    stacktick_sampler_stop(sampler);
    sampler->next_free = free_samplers;
    free_samplers = sampler;
    st_unlock();
  }
}

stacktick_error stacktick_sampler_sample_now(stacktick_sampler *sampler) {
  if (st_host)
    return st_host->stacktick_sampler_sample_now(sampler);
  if (!sampler)
    return STACKTICK_INVALID;
  st_lock();
  stacktick_error error = STACKTICK_WRONG_STATE;
  if (sampler->started.pointer) {
    st_requested_samples += !atomic_exchange(&sampler->requested, true);
    siginfo_t info = {.si_signo = sampler->clock.signal, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = (void *)st_sampler_cookie(sampler);
    bool sent = !ST_SYSCALL(SYS_rt_tgsigqueueinfo, getpid(), sampler->clock.thread_id,
                            info.si_signo, &info);
    error = sent ? STACKTICK_OK : STACKTICK_NOT_FOUND;
  }
  st_unlock();
  return error;
}

void st_samplers_reset_after_fork(void) {
  for (uint32_t index = 0; index < sampler_count; index++) {
    stacktick_sampler *sampler =
        &st_sampler_chunks[index / ST_SAMPLERS_PER_CHUNK][index % ST_SAMPLERS_PER_CHUNK];
    sampler->started = (st_published){.users = 0};
    sampler->requested = false;
  }
  st_requested_samples = 0;
  st_handler_reset_after_fork();
}
