// How libstacktick-profile takes samples from libstacktick. Exported, but not public: the two
// libraries are always of one version.
#pragma once

#include <stacktick/error.h>

#include "core/ring.h"

// Sends the process's code events, and the samples of its taps, to one ring.
typedef struct stacktick_feed stacktick_feed;

// Samples one thread for a feed.
typedef struct stacktick_tap stacktick_tap;

// Called on a thread the first time that it calls stacktick_thread_attach().
typedef struct st_greeter {
  void (*greet)(void *context);
  void *context;
} st_greeter;

STACKTICK_API stacktick_error stacktick_feed_create(const st_channel *channel, uint64_t interval_ns,
                                                    st_greeter greeter, stacktick_feed **feed);
// Its taps go first. Nothing touches the ring once this returns.
STACKTICK_API void stacktick_feed_destroy(stacktick_feed *feed);

// That may be more than a ring holds, so the feeds' readers must be at work.
STACKTICK_API void stacktick_vms_list_code(void);

// `thread_id` is a thread of this process, which may end before the tap does.
STACKTICK_API stacktick_error stacktick_tap_create(stacktick_feed *feed, int thread_id,
                                                   stacktick_tap **tap);
STACKTICK_API void stacktick_tap_destroy(stacktick_tap *tap);
