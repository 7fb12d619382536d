#include "push/curl.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#include "base/failure.h"

st_curl_functions st_curl;

static bool find(void *library, const char *name, void *function) {
  void *address = dlsym(library, name);
  memcpy(function, (const void *)&address, sizeof address);
  return address;
}

stacktick_error st_curl_load(stacktick_failure *failure) {
  void *library = dlopen("libcurl.so.4", RTLD_LAZY);
#define FIND(name) &&find(library, "curl_" #name, (void *)&st_curl.name)
  if (!(library ST_CURL_FUNCTIONS(FIND)))
    return st_fail(failure, STACKTICK_NOT_FOUND, "--push needs libcurl 7.66 or later: %s",
                   dlerror());
#undef FIND
  CURLcode code = st_curl.global_init(CURL_GLOBAL_DEFAULT);
  return code ? st_fail(failure, STACKTICK_SYSTEM, "cannot start libcurl: %s",
                        st_curl.easy_strerror(code))
              : STACKTICK_OK;
}
