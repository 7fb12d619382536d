// Under `stacktick record`, a program that embeds the library has two copies of it. Its own then
// passes each call on to the agent's, so that there is one set of VMs, threads and samplers.
#pragma once

#include <stacktick/stacktick.h>

#include "capture/feed_api.h"
#include "capture/sample.h"

#define ST_HOSTED_CALLS(X)                                                                         \
  X(stacktick_add_polled_sample)                                                                   \
  X(stacktick_code_send_added)                                                                     \
  X(stacktick_code_send_moved)                                                                     \
  X(stacktick_code_send_removed)                                                                   \
  X(stacktick_feed_create)                                                                         \
  X(stacktick_feed_destroy)                                                                        \
  X(stacktick_note)                                                                                \
  X(st_sample_this_thread)                                                                         \
  X(stacktick_sampler_create)                                                                      \
  X(stacktick_sampler_destroy)                                                                     \
  X(stacktick_sampler_sample_now)                                                                  \
  X(stacktick_sampler_start)                                                                       \
  X(stacktick_sampler_stop)                                                                        \
  X(stacktick_tap_create)                                                                          \
  X(stacktick_tap_destroy)                                                                         \
  X(stacktick_thread_attach)                                                                       \
  X(stacktick_thread_set_name)                                                                     \
  X(stacktick_vm_create)                                                                           \
  X(stacktick_vm_destroy)                                                                          \
  X(stacktick_vm_in_use)                                                                           \
  X(stacktick_vms_list_code)

typedef struct st_host_calls {
#define ST_HOSTED_CALL(name) __typeof__(name) *name;
  ST_HOSTED_CALLS(ST_HOSTED_CALL)
#undef ST_HOSTED_CALL
} st_host_calls;

// The agent exports a function of this name. It returns NULL unless it is at work and of the
// caller's version, since the two copies share their inner structs.
#define ST_HOST_ENTRY "stacktick_agent_calls"
typedef const st_host_calls *st_host_entry(const char *version);

// NULL in the agent, and where there is none.
extern const st_host_calls *st_host;
