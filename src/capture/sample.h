#pragma once

#include "unwind/walk.h"

// Walks the calling thread's stack with the walkers of its VMs. `request` comes with its registers
// and describer set, and the rest zero.
void st_sample_this_thread(st_walk_request *request, stacktick_frame *frames, size_t limit,
                           stacktick_sample_info *info);
