// Walks of the test's own stack.
#pragma once

#include "unwind/self.h"

// Fills in the request's space and reader, with no stack bounds, and walks.
static inline stacktick_sample_info walk_self(st_walk_request request, stacktick_frame *frames,
                                              size_t limit) {
  st_self_reader reader;
  st_self_reader_init(&reader, 0, 0);
  request.space = st_self_space();
  request.reader = &reader.reader;
  stacktick_sample_info info = {0};
  st_walk(&request, frames, limit, &info);
  return info;
}

static inline stacktick_sample_info walk_context(const void *ucontext, stacktick_frame *frames,
                                                 size_t limit) {
  st_walk_request request = {0};
  stacktick_registers_from_ucontext(&request.registers, ucontext);
  return walk_self(request, frames, limit);
}

// The first frame is the function that calls this.
__attribute__((noinline, unused)) static stacktick_sample_info
walk_here(st_walk_request request, stacktick_frame *frames, size_t limit) {
  st_caller_registers(&request.registers);
  request.from_call = request.skip_first = true;
  stacktick_sample_info info = walk_self(request, frames, limit);
  __asm__ volatile("");
  return info;
}

// After a call, keeps it from becoming a jump.
#define KEEP_FRAME() __asm__ volatile("" ::: "memory")
