// The memory that a recorder shares with its agents: this header, then a ring for each process.
//
// It is a System V segment that only the user can attach and that goes with its last user. So it
// needs no descriptor, path or /proc, and a limit on file sizes does not apply to it.
#pragma once

#include <limits.h>

#include "core/ring.h"

// Its value is the segment's id and the token, in hexadecimal, joined by a colon.
#define ST_SESSION_VARIABLE "STACKTICK_SESSION"

enum {
  ST_MAX_RINGS = 4096,
  ST_MAX_NOTICES = 64,
  ST_RING_SIZE = 2 << 20,
  ST_SESSION_HEADER_SIZE = 64 << 10, // a multiple of every page size
};

typedef enum st_perf_access { ST_PERF_UNKNOWN, ST_PERF_ALLOWED, ST_PERF_REFUSED } st_perf_access;

// What a program must have in common with the recorder to take the agent.
typedef struct st_injection {
  uint64_t loader_device, loader_inode;
  int32_t segment;
  char variable[64];    // NAME=value
  char agent[PATH_MAX]; // for LD_PRELOAD
} st_injection;

typedef struct st_session {
  uint64_t token;
  uint64_t interval_ns;
  int32_t recorder;
  int32_t seccomp_filters; // the recorder's own, which its perf probe has tried
  _Atomic st_perf_access perf;
  st_bell bell;
  st_injection injection;
  uint32_t ring_count;
  _Atomic int32_t unsampled[ST_MAX_NOTICES]; // processes for the outside sampler to look at, or 0
  // A process claims a ring by writing its pid over a 0. The recorder clears both when it is gone.
  _Atomic int32_t owners[ST_MAX_RINGS];
} st_session;

_Static_assert(sizeof(st_session) <= ST_SESSION_HEADER_SIZE, "the header must fit");

static inline size_t st_session_ring_offset(size_t index) {
  return ST_SESSION_HEADER_SIZE + index * ST_RING_SIZE;
}

// Returns the ring's index, or -1 if all are taken.
static inline int st_session_claim(st_session *session, uint32_t ring_count, int32_t pid) {
  for (uint32_t index = 0; index < ring_count; index++) {
    int32_t nobody = 0;
    if (!session->owners[index] &&
        atomic_compare_exchange_strong(&session->owners[index], &nobody, pid))
      return (int)index;
  }
  return -1;
}

// A notice that finds no room only leaves the process to be found later.
static inline void st_session_give_notice(st_session *session, int32_t pid) {
  for (size_t i = 0; i < ST_MAX_NOTICES; i++) {
    int32_t nobody = 0;
    if (atomic_compare_exchange_strong(&session->unsampled[i], &nobody, pid))
      return;
  }
}
