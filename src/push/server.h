// The server's address, as the user gave it. Messages never repeat one that is refused, since it
// may hold a secret.
#pragma once

#include <stacktick/error.h>
#include <stdbool.h>

typedef struct st_server {
  char ingest_url[2048];
  bool is_local; // on this machine's loopback interface
} st_server;

// Needs libcurl to be loaded, and touches no network. The path gets `/ingest` unless it has it.
stacktick_error st_server_parse(st_server *server, const char *url, bool has_secret,
                                stacktick_failure *failure);
