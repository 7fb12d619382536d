#pragma once

#include <stacktick/sampler.h>

#include "capture/feed_api.h"
#include "capture/known_code.h"
#include "core/records.h"
#include "core/session.h"

// Its memory reads as zeros in a child process, however that was made, and so it has no ring there.
struct stacktick_feed {
  st_channel channel;
  uint64_t interval_ns;
  const _Atomic st_perf_access *perf; // NULL to find out by trying
  // Optional. Called in the handler when the reader seems to be gone; returns whether it is.
  bool (*reader_gone)(void);
  st_greeter greeter;                 // optional
  _Atomic uint64_t module_generation; // what the reader has been told
  st_known_code known;
};

struct stacktick_tap {
  stacktick_feed *feed;
  stacktick_sampler *sampler;
  struct stacktick_tap *next_spare;
  int thread_id;
  uint32_t sample_count;
  // Samples alternate between the two stacks, so that each can leave out what the last one sent.
  size_t last_count;
  uint8_t last;
  stacktick_frame *stacks[2];
  void *handler_stack_top; // for a thread that is not attached, and so has none
};

// A sampler's callback, whose context is a tap.
void st_tap_sample(void *context, const stacktick_tick *tick);

// On the tap's thread.
void st_tap_send_name(const stacktick_tap *tap);

// Calls `send` for each feed. Returns whether all the calls returned true.
bool st_each_feed(bool (*send)(stacktick_feed *feed, const void *event), const void *event);
