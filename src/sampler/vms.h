#pragma once

#include "capture/feed.h"

// Adds a feed to those that get code events, and has each VM list its code if `list_code`.
stacktick_error st_vms_add_feed(stacktick_feed *feed, bool list_code);
void st_vms_remove_feed(const stacktick_feed *feed);

void st_vms_reset_after_fork(void);
