#include "outside/priority.h"

#include <errno.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/macros.h"

// Since Linux 6.12 anyone may ask for short turns, which come sooner.
static void ask(void) {
  enum { PROMPT_NICENESS = -20 };
  setpriority(PRIO_PROCESS, 0, PROMPT_NICENESS);
  struct {
    uint32_t size, policy;
    uint64_t flags;
    int32_t niceness, priority;
    uint64_t turn_ns, deadline_ns, period_ns;
  } attributes = {sizeof attributes, .niceness = getpriority(PRIO_PROCESS, 0),
                  .turn_ns = 200 * ST_MICROSECOND};
  syscall(SYS_sched_setattr, 0, &attributes, 0);
}

// A seccomp filter could kill us for asking, so a child goes first.
static bool survives_asking(void) {
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    ask();
    _exit(0);
  }
  int status = -1;
  while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
    continue;
  return status == 0;
}

void st_priority_raise(void) {
  prctl(PR_SET_TIMERSLACK, ST_MICROSECOND);
  if (sched_getscheduler(0) == SCHED_OTHER && (prctl(PR_GET_SECCOMP) == 0 || survives_asking()))
    ask();
}
