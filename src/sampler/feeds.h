#pragma once

#include "capture/feed.h"

// A feed that gets no events yet. NULL if memory runs out.
stacktick_feed *st_feed_map(const st_channel *channel, uint64_t interval_ns);
