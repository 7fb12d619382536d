// The part of libcurl that we use, loaded on demand.
#pragma once

#include <curl/curl.h>
#include <stacktick/error.h>

// clang-format off
#define ST_CURL_FUNCTIONS(X) \
  X(global_init) X(free) X(slist_append) X(slist_free_all) X(url) X(url_set) X(url_get) \
  X(url_cleanup) X(easy_init) X(easy_setopt) X(easy_perform) X(easy_getinfo) X(easy_strerror) \
  X(easy_escape)
// clang-format on

typedef struct st_curl_functions {
#define ST_CURL_MEMBER(name) __typeof__(curl_##name) *(name);
  ST_CURL_FUNCTIONS(ST_CURL_MEMBER)
#undef ST_CURL_MEMBER
} st_curl_functions;

extern st_curl_functions st_curl;

// Call it before there are threads.
stacktick_error st_curl_load(stacktick_failure *failure);
