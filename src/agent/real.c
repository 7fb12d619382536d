#include "agent/real.h"

#include <errno.h>
#include <string.h>

#include "core/macros.h"
#include "core/syscall.h"

st_real_calls st_real;

static void find(void *call, const char *name) {
  void *address = dlsym(RTLD_NEXT, name);
  if (!address)
    dlerror();
  memcpy(call, &address, sizeof address);
}

// A program that looks for one of these by a weak symbol or dlsym() finds our wrapper, even where
// libc is too old to have it.

static int own_close_range(unsigned fd, unsigned max_fd, int flags) {
  return (int)st_real.syscall(SYS_close_range, fd, max_fd, flags);
}

static void own_closefrom(int lowfd) {
  int fd = ST_MAX(lowfd, 0);
  if (own_close_range((unsigned)fd, ~0U, 0) == 0)
    return;
  for (int end = getdtablesize(); fd < end; fd++)
    ST_SYSCALL(SYS_close, fd);
}

static int own_execveat(int fd, const char *path, char *const argv[], char *const envp[],
                        int flags) {
  return (int)st_real.syscall(SYS_execveat, fd, path, argv, envp, flags);
}

// Its callers are ready for a kernel without it, and the bare call would be no cancellation point.
static int own_epoll_pwait2(int epfd, struct epoll_event *events, int maxevents,
                            const struct timespec *timeout, const sigset_t *ss) {
  (void)epfd, (void)events, (void)maxevents, (void)timeout, (void)ss;
  errno = ENOSYS;
  return -1;
}

void st_real_find(void) {
  int saved_errno = errno;
#define FIND(name) find((void *)&st_real.name, #name);
  ST_WRAPPED(FIND)
#undef FIND
#define STAND_IN(name) st_real.name = st_real.name ? st_real.name : own_##name
  STAND_IN(close_range);
  STAND_IN(closefrom);
  STAND_IN(epoll_pwait2);
  STAND_IN(execveat);
#undef STAND_IN
  st_real.found = true;
  errno = saved_errno;
}
