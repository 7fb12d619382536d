// One POST to the ingest API, and what its reply means.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "push/credentials.h"
#include "push/server.h"

typedef enum st_verdict {
  ST_ACCEPTED,
  ST_TRY_AGAIN,
  ST_PROFILE_REFUSED, // and always would be
  ST_SENDER_REFUSED,  // nothing will be accepted until someone mends a setting
} st_verdict;

typedef struct st_reply {
  st_verdict verdict;
  long status; // HTTP's, or minus libcurl's code, or 0
  uint64_t retry_after_ns;
  char reason[512]; // with no secret in it
} st_reply;

typedef struct st_client {
  st_server server;
  const st_credentials *credentials;
  const char *ca_file;
  void *handle; // libcurl's, which keeps the connection; NULL at first
} st_client;

// `text` is the parameter `name`, a newline, the rest of the query, a newline, then the body.
st_reply st_client_post(st_client *client, const char *text, size_t size);
