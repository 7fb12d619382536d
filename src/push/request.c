#include "push/request.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/macros.h"
#include "push/curl.h"

enum { CONNECT_SECONDS = 10, REQUEST_SECONDS = 60, LONGEST_RETRY_AFTER_SECONDS = 3600 };

typedef struct exchange {
  char secret[ST_SECRET_SIZE];
  char body[2 * ST_SECRET_SIZE]; // so that a secret which begins in the part shown is seen whole
  size_t body_size;
  char error[CURL_ERROR_SIZE];
  char *url;
  struct curl_slist *headers;
} exchange;

// NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the type.
static size_t take_body(char *bytes, size_t one, size_t size, void *context) {
  exchange *current = context;
  size_t kept = ST_MIN(size, sizeof current->body - 1 - current->body_size);
  memcpy(current->body + current->body_size, bytes, kept);
  current->body_size += kept;
  return one * size;
}

static bool add_header(exchange *current, const char *start, const char *rest) {
  char *line;
  if (asprintf(&line, "%s%s", start, rest) < 0)
    return false;
  struct curl_slist *longer = st_curl.slist_append(current->headers, line);
  free(line);
  current->headers = longer ? longer : current->headers;
  return longer;
}

static bool add_headers(exchange *current, const st_credentials *who) {
  return add_header(current, "Content-Type: ", "application/octet-stream") &&
         add_header(current, "Expect:", "") &&
         (!who->tenant || add_header(current, "X-Scope-OrgID: ", who->tenant)) &&
         (who->user || !*current->secret ||
          add_header(current, "Authorization: Bearer ", current->secret));
}

// libcurl verifies TLS and follows no redirect unless it is told otherwise.
static bool set_options(const st_client *client, exchange *current, const char *body, size_t size) {
#define SET(option, value) (st_curl.easy_setopt(client->handle, CURLOPT_##option, value) == 0)
  const char *user = client->credentials->user;
  return SET(URL, current->url) && SET(HTTPHEADER, current->headers) && SET(POSTFIELDS, body) &&
         SET(POSTFIELDSIZE, (long)size) && SET(USERAGENT, "stacktick/" STACKTICK_VERSION) &&
         SET(NOSIGNAL, 1L) && SET(CONNECTTIMEOUT, (long)CONNECT_SECONDS) &&
         SET(TIMEOUT, (long)REQUEST_SECONDS) && SET(WRITEFUNCTION, take_body) &&
         SET(WRITEDATA, current) && SET(ERRORBUFFER, current->error) &&
         (!user || (SET(USERNAME, user) && SET(PASSWORD, current->secret))) &&
         (!client->ca_file || SET(CAINFO, client->ca_file)) &&
         (!client->server.is_local || SET(PROXY, ""));
#undef SET
}

static CURLcode perform(st_client *client, exchange *current, const char *name, const char *query,
                        const char *body, size_t size) {
  if (!client->handle && !(client->handle = st_curl.easy_init()))
    return CURLE_OUT_OF_MEMORY;
  char *escaped = st_curl.easy_escape(client->handle, name, (int)(query - 1 - name));
  if (escaped && asprintf(&current->url, "%s?name=%s&%.*s", client->server.ingest_url, escaped,
                          (int)(body - 1 - query), query) < 0)
    current->url = NULL;
  st_curl.free(escaped);
  return current->url && add_headers(current, client->credentials) &&
                 set_options(client, current, body, size)
             ? st_curl.easy_perform(client->handle)
             : CURLE_OUT_OF_MEMORY;
}

// Pyroscope gives 422 for whatever goes wrong behind its handler, with the cause's code in the
// text.
static bool blames_the_server(const char *body) {
  static const char *const causes[] = {"unavailable", "Unavailable", "deadline_exceeded",
                                       "deadline exceeded", "internal:"};
  for (size_t i = 0; i < ST_COUNT(causes) && !strstr(body, "invalid_argument"); i++)
    if (strstr(body, causes[i]))
      return true;
  return false;
}

static st_verdict verdict_of(long status, const char *body) {
  switch (status) {
  case 400:
  case 413:
  case 414:
  case 415:
    return ST_PROFILE_REFUSED;
  case 422:
    return blames_the_server(body) ? ST_TRY_AGAIN : ST_PROFILE_REFUSED;
  case 408:
  case 429:
  case 499:
    return ST_TRY_AGAIN;
  default:
    return status / 100 == 2 ? ST_ACCEPTED : status >= 500 ? ST_TRY_AGAIN : ST_SENDER_REFUSED;
  }
}

// A server, or a proxy before it, may quote the request.
static bool may_quote_secret(const exchange *current, long status) {
  return *current->secret &&
         (status == 401 || status == 403 || strstr(current->body, current->secret) ||
          strcasestr(current->body, "Basic") || strcasestr(current->body, "Bearer"));
}

static st_reply read_reply(const st_client *client, exchange *current) {
  st_reply reply = {0};
  curl_off_t seconds = 0;
  st_curl.easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &reply.status);
  st_curl.easy_getinfo(client->handle, CURLINFO_RETRY_AFTER, &seconds);
  reply.verdict = verdict_of(reply.status, current->body);
  reply.retry_after_ns = ST_MIN(ST_MAX(seconds, 0), LONGEST_RETRY_AFTER_SECONDS) * ST_SECOND;
  const char *detail = reply.status / 100 == 3                   ? "redirects are not followed"
                       : may_quote_secret(current, reply.status) ? ""
                                                                 : current->body;
  int length = (int)ST_MIN(strcspn(detail, "\r\n"), 400);
  snprintf(reply.reason, sizeof reply.reason, "HTTP %ld%s%.*s", reply.status, length ? ": " : "",
           length, detail);
  return reply;
}

static st_reply failed(st_verdict verdict, long status, const char *reason) {
  st_reply reply = {verdict, status};
  snprintf(reply.reason, sizeof reply.reason, "%s", reason);
  return reply;
}

st_reply st_client_post(st_client *client, const char *text, size_t size) {
  const char *end = text + size, *query = memchr(text, '\n', size);
  const char *body = query ? memchr(query + 1, '\n', end - query - 1) : NULL;
  if (!body || query == text)
    return failed(ST_PROFILE_REFUSED, 0, "its file in the spool is damaged");
  exchange current = {0};
  stacktick_failure failure;
  if (st_credentials_secret(client->credentials, current.secret, &failure))
    return failed(ST_TRY_AGAIN, 0, failure.message);
  CURLcode code = perform(client, &current, text, query + 1, body + 1, end - body - 1);
  free(current.url);
  st_curl.slist_free_all(current.headers);
  if (!code)
    return read_reply(client, &current);
  bool distrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
  return failed(distrusted ? ST_SENDER_REFUSED : ST_TRY_AGAIN, -(long)code,
                *current.error ? current.error : st_curl.easy_strerror(code));
}
