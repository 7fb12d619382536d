#pragma once

#include "capture/feed.h"

// Adds a feed to those that get code events.
stacktick_error st_vms_add_feed(stacktick_feed *feed);
void st_vms_remove_feed(const stacktick_feed *feed);

void st_vms_reset_after_fork(void);
