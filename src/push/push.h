// Sends intervals to Pyroscope's HTTP ingest API, from a thread of its own and by way of a spool on
// disk. libcurl is loaded here, so that no other command pays for it.
#pragma once

#include "continuous/series.h"
#include "push/credentials.h"
#include "push/labels.h"

enum { ST_PUSH_EXIT_SECONDS = 2 };

typedef struct st_push_options {
  const char *url;
  const char *ca_file; // or NULL for the system's authorities
  const char *folder;  // to keep the spool in: "" or ending in a slash
  const st_labels *labels;
  const st_credentials *credentials;
  st_say_function *say;
} st_push_options;

// Of profiles, of which an interval is one unless it is too large for the server.
typedef struct st_push_counts {
  uint64_t sent, refused, dropped, waiting;
} st_push_counts;

typedef struct st_pusher st_pusher;

// What `options` points to must last. Starts no thread, so that the caller can still fork.
stacktick_error st_pusher_create(const st_push_options *options, st_pusher **pusher,
                                 stacktick_failure *failure);
bool st_pusher_start(st_pusher *pusher);

// Spools the profile that `fd` holds. It never waits for the server.
void st_pusher_add(st_pusher *pusher, int fd, const char *name);

// Gives what is in the spool ST_PUSH_EXIT_SECONDS to go. The process should end next: the thread
// may still be in a request.
st_push_counts st_pusher_finish(st_pusher *pusher);

const char *st_pusher_spool(const st_pusher *pusher);
