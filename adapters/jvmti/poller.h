// What the parts of the polling sampler share.
#pragma once

#include <pthread.h>

#include "jvmti/sites.h"

typedef struct st_java_track {
  jthread thread; // a global reference
  uint32_t id;
  char name[256];
} st_java_track;

typedef struct st_java_slot {
  stacktick_java_sample sample;
  const st_java_track *track;
  const stacktick_java_frame **frames; // grows to the deepest stack that the slot has held
  size_t room;
} st_java_slot;

typedef enum st_poller_state {
  ST_POLLER_STOPPED,
  ST_POLLER_STARTING,
  ST_POLLER_RUNNING,
  ST_POLLER_PAUSED
} st_poller_state;

struct stacktick_java_poller {
  stacktick_java_poller_options options; // with the defaults filled in
  jvmtiEnv *jvmti;
  stacktick_vm *vm;
  unsigned profiles; // how many have started, plus one; atomic
  st_java_track *tracks;

  pthread_mutex_t steering; // held from the start of a start or stop to its end
  pthread_mutex_t lock;     // guards the rest
  pthread_cond_t changed;
  st_poller_state state;
  pthread_t thread;
  uint64_t last_poll_ns;

  st_java_slot *ring;
  size_t oldest, count;
  uint64_t overwritten;
  st_java_sites sites;
  size_t sweep_at;
  jvmtiFrameInfo *places;  // max_frames + 1, to tell a stack that was cut short
  stacktick_frame *frames; // max_frames
};

// These need the lock.
void st_java_ring_take(stacktick_java_poller *poller, JNIEnv *jni, const st_java_track *track,
                       uint64_t weight_ns);
stacktick_error st_java_ring_flush(stacktick_java_poller *poller);
