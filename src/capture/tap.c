#include <linux/prctl.h>

#include "capture/dispatch.h"
#include "capture/emit.h"
#include "capture/feed.h"
#include "capture/sample.h"
#include "capture/state.h"
#include "unwind/self.h"

enum { SAMPLES_PER_NAME = 256 };
#define READER_DOUBT_NS (2 * ST_SECOND)

void st_tap_send_name(const stacktick_tap *tap) {
  const st_thread *thread = st_this_thread;
  char name[17] = "";
  if (thread && thread->name[0])
    st_emit_thread_name(&tap->feed->channel, tap->thread_id, thread->name, true);
  else if (ST_SYSCALL(SYS_prctl, PR_GET_NAME, name) == 0)
    st_emit_thread_name(&tap->feed->channel, tap->thread_id, name, false);
}

static bool send_module(void *channel, const st_mapping *mapping, const char *path) {
  return st_emit(channel, path ? ST_RECORD_MODULE : ST_RECORD_MODULE_GONE, mapping, sizeof *mapping,
                 path, ST_NEVER_WAIT);
}

static bool send_new_modules(stacktick_feed *feed) {
  uint64_t generation = st_self_module_generation(), sent = feed->module_generation;
  if (ST_LIKELY(generation == sent))
    return true;
  if (!st_self_each_module(sent, send_module, &feed->channel))
    return false;
  atomic_compare_exchange_strong(&feed->module_generation, &sent, generation);
  return true;
}

static size_t shared_frames(const stacktick_tap *tap, const stacktick_frame *frames, size_t count) {
  const stacktick_frame *end = frames + count, *last_end = tap->stacks[tap->last] + tap->last_count;
  size_t shared = 0, most = ST_MIN(count, tap->last_count);
  while (shared < most && *--end == *--last_end)
    shared++;
  return shared;
}

static bool reader_is_gone(const stacktick_feed *feed, uint64_t now) {
  const st_bell *bell = feed->channel.bell;
  return bell->closed ||
         (now > bell->heartbeat_ns + READER_DOUBT_NS && feed->reader_gone && feed->reader_gone());
}

static void take_sample(stacktick_tap *tap, const stacktick_tick *tick) {
  stacktick_feed *feed = tap->feed;
  uint64_t now = stacktick_now();
  if (ST_UNLIKELY(!feed->channel.ring || reader_is_gone(feed, now))) {
    st_sampler_suspend(tap->sampler);
    return;
  }

  st_ring_describer describer = st_ring_describer_make(&feed->known, &feed->channel);
  st_walk_request request = {.registers = tick->registers, .describer = &describer.describer};
  stacktick_frame *frames = tap->stacks[!tap->last];
  stacktick_sample_info info;
  st_sample_this_thread(&request, frames, ST_MAX_FRAMES, &info);
  if (describer.failed || !send_new_modules(feed)) {
    feed->channel.ring->lost_samples++;
    return;
  }

  // Threads tend to name themselves soon after they start.
  uint32_t count = tap->sample_count++;
  if ((count & (count - 1)) == 0 || count % SAMPLES_PER_NAME == 0)
    st_tap_send_name(tap);
  st_sample_record sample = st_sample_of(&info, tap->thread_id, now, tick->weight_ns);
  sample.flags |= tick->in_kernel ? ST_SAMPLE_IN_KERNEL : 0;
  sample.kernel_entry = st_kernel_entry(&tick->registers);
  sample.chained = true;
  sample.shared_frames = (uint32_t)shared_frames(tap, frames, info.frame_count);
  if (st_emit_sample(&feed->channel, &sample, frames, info.frame_count - sample.shared_frames)) {
    tap->last = !tap->last;
    tap->last_count = info.frame_count;
  }
}

typedef struct deferred {
  stacktick_tap *tap;
  const stacktick_tick *tick;
} deferred;

static void take_deferred(void *context) {
  const deferred *call = context;
  take_sample(call->tap, call->tick);
}

void st_tap_sample(void *context, const stacktick_tick *tick) {
  stacktick_tap *tap = context;
  if (st_this_thread)
    take_sample(tap, tick);
  else
    st_call_on_stack(take_deferred, &(deferred){tap, tick}, tap->handler_stack_top);
}
