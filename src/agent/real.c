#include "agent/real.h"

#include <errno.h>
#include <string.h>

st_real_calls st_real;

static void find(void *call, const char *name) {
  void *address = dlsym(RTLD_NEXT, name);
  if (!address)
    dlerror();
  memcpy(call, &address, sizeof address);
}

void st_real_find(void) {
  int saved_errno = errno;
#define FIND(name) find((void *)&st_real.name, #name);
  ST_WRAPPED(FIND)
#undef FIND
  st_real.found = true;
  errno = saved_errno;
}
