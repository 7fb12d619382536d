// Closes every descriptor above 2, then copies stdout over low and high ones, so that a write to a
// stale descriptor shows in the output. A right profile shows marker_work under main for the whole
// run.
#include <fcntl.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "work.h"

static int is_ours(int fd, int top) {
  return fd < 128 || (fd >= 1000 && fd < 1100) || fd >= top - 128;
}

int main(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  int top = limit.rlim_cur < 65536 ? limit.rlim_cur : 65536;

  marker_work(100000000);
  for (int fd = 3; fd < 1024; fd++)
    close(fd);
  marker_work(100000000);
  close_range(3, ~0U, 0);
  marker_work(60000000);

  int first = dup(STDOUT_FILENO), failed = 0, lost = 0;
  for (int fd = 3; fd < top; fd++)
    failed += is_ours(fd, top) && dup2(STDOUT_FILENO, fd) != fd;
  marker_work(120000000);
  for (int fd = 3; fd < top; fd++)
    lost += is_ours(fd, top) && fcntl(fd, F_GETFD) < 0;
  printf("first fd %d, failed %d, lost %d\n", first, failed, lost);
  return 0;
}
