// Enters a new user namespace, which fails with EINVAL if the process has a second thread.
// A right profile shows marker_work under main, before and after.
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include "work.h"

int main(void) {
  marker_work(120000000);
  printf("unshare: %s\n", unshare(CLONE_NEWUSER) ? strerror(errno) : "ok");
  marker_work(120000000);
  return 0;
}
