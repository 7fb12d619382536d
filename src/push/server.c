#include "push/server.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "base/failure.h"
#include "push/curl.h"

#define INGEST "/ingest"

static bool is_loopback(CURLU *url) {
  char *host = NULL;
  struct in_addr address;
  bool local = !st_curl.url_get(url, CURLUPART_HOST, &host, 0) &&
               (strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
                (inet_pton(AF_INET, host, &address) == 1 &&
                 ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET));
  st_curl.free(host);
  return local;
}

static bool starts_with(const char *text, const char *start) {
  return strncasecmp(text, start, strlen(start)) == 0;
}

static const char *examine(st_server *server, CURLU *url, const char *text, bool has_secret) {
  bool secure = starts_with(text, "https://");
  if (strchr(text, '@'))
    return "must hold no credentials. Set STACKTICK_PUSH_TOKEN, or STACKTICK_PUSH_USER and "
           "STACKTICK_PUSH_PASSWORD";
  if (!secure && !starts_with(text, "http://"))
    return "must begin with https:// or http://";
  if (strlen(text) + sizeof INGEST > sizeof server->ingest_url ||
      st_curl.url_set(url, CURLUPART_URL, text, 0))
    return "is malformed";
  if (strpbrk(text, "?#"))
    return "must end with its path. Use --service and --label, and STACKTICK_PUSH_TOKEN";
  server->is_local = is_loopback(url);
  if (has_secret && !secure && !server->is_local)
    return "must begin with https://, or anyone on the way could read the credentials";
  return NULL;
}

stacktick_error st_server_parse(st_server *server, const char *url, bool has_secret,
                                stacktick_failure *failure) {
  CURLU *parsed = st_curl.url();
  if (!parsed)
    return st_fail_no_memory(failure);
  const char *fault = examine(server, parsed, url, has_secret);
  st_curl.url_cleanup(parsed);
  if (fault)
    return st_fail(failure, STACKTICK_INVALID, "the URL of --push %s", fault);
  size_t length = strlen(url);
  while (url[length - 1] == '/')
    length--;
  const char *path = strchr(strstr(url, "://") + strlen("://"), '/');
  const char *tail = url + length - strlen(INGEST);
  bool has_ingest = path && tail >= path && strncmp(tail, INGEST, strlen(INGEST)) == 0;
  snprintf(server->ingest_url, sizeof server->ingest_url, "%.*s%s", (int)length, url,
           has_ingest ? "" : INGEST);
  return STACKTICK_OK;
}
