#include "sampler/feeds.h"

#include "capture/dispatch.h"
#include "capture/emit.h"
#include "capture/host.h"
#include "sampler/fork.h"
#include "sampler/lock.h"
#include "sampler/memory.h"
#include "sampler/vms.h"

// A mapping holds the tap, its two samples, and a stack for the handler.
enum {
  TAP_STACK_SIZE = 128 << 10,
  TAP_SIZE = sizeof(stacktick_tap) + 2 * sizeof(stacktick_frame[ST_MAX_FRAMES]) + TAP_STACK_SIZE
};

static stacktick_tap *spare_taps;
static int spare_count;

stacktick_feed *st_feed_map(const st_channel *channel, uint64_t interval_ns) {
  stacktick_feed *feed = st_watch_forks() ? st_map_pages(sizeof *feed) : NULL;
  if (!feed)
    return NULL;
  madvise(feed, sizeof *feed, MADV_WIPEONFORK);
  feed->channel = *channel;
  feed->interval_ns = interval_ns;
  return feed;
}

stacktick_error stacktick_feed_create(const st_channel *channel, uint64_t interval_ns,
                                      st_greeter greeter, stacktick_feed **feed) {
  if (st_host)
    return st_host->stacktick_feed_create(channel, interval_ns, greeter, feed);
  *feed = st_feed_map(channel, interval_ns);
  if (!*feed)
    return STACKTICK_NO_MEMORY;
  (*feed)->greeter = greeter;
  stacktick_error error = st_vms_add_feed(*feed);
  if (error) {
    stacktick_feed_destroy(*feed);
    *feed = NULL;
  }
  return error;
}

void stacktick_feed_destroy(stacktick_feed *feed) {
  if (st_host) {
    st_host->stacktick_feed_destroy(feed);
  } else if (feed) {
    st_vms_remove_feed(feed);
    munmap(feed, sizeof *feed);
  }
}

static stacktick_tap *take_tap(void) {
  stacktick_tap *tap = spare_taps;
  if (!tap)
    return st_map_pages(TAP_SIZE);
  spare_taps = tap->next_spare;
  spare_count--;
  return tap;
}

static void release_tap(stacktick_tap *tap) {
  stacktick_sampler_destroy(tap->sampler);
  st_lock();
  if (spare_count < ST_MAX_SPARES) {
    tap->next_spare = spare_taps;
    spare_taps = tap;
    spare_count++;
  } else {
    munmap(tap, TAP_SIZE);
  }
  st_unlock();
}

stacktick_error stacktick_tap_create(stacktick_feed *feed, int thread_id, stacktick_tap **tap) {
  if (st_host)
    return st_host->stacktick_tap_create(feed, thread_id, tap);
  st_lock();
  stacktick_tap *created = take_tap();
  st_unlock();
  if (!created)
    return STACKTICK_NO_MEMORY;
  stacktick_frame *stacks = (stacktick_frame *)(created + 1);
  *created = (stacktick_tap){.feed = feed,
                             .thread_id = thread_id,
                             .stacks = {stacks + ST_MAX_FRAMES, stacks},
                             .handler_stack_top = (char *)created + TAP_SIZE};
  stacktick_sampler_options options = {sizeof options, st_tap_sample, created, thread_id,
                                       feed->interval_ns};
  stacktick_error error = stacktick_sampler_create(&options, &created->sampler);
  if (!error) {
    created->sampler->clock.perf = feed->perf;
    error = stacktick_sampler_start(created->sampler);
  }
  if (error) {
    release_tap(created);
    return error;
  }
  st_emit(&feed->channel, ST_RECORD_THREAD_START, &thread_id, sizeof thread_id, NULL,
          ST_NEVER_WAIT);
  *tap = created;
  return STACKTICK_OK;
}

void stacktick_tap_destroy(stacktick_tap *tap) {
  if (st_host) {
    st_host->stacktick_tap_destroy(tap);
  } else if (tap) {
    stacktick_sampler_stop(tap->sampler);
    st_emit(&tap->feed->channel, ST_RECORD_THREAD_END, &tap->thread_id, sizeof tap->thread_id, NULL,
            ST_NEVER_WAIT);
    release_tap(tap);
  }
}
