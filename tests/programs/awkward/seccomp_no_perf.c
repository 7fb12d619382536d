// Installs a seccomp filter under which perf_event_open fails with EPERM, then works in a new
// thread. A right profile shows marker_work under thread_main.
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "work.h"

static void *thread_main(void *arg) {
  marker_work(240000000);
  return arg;
}

int main(void) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  printf("filter %s\n", prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) ? "refused" : "on");
  pthread_t thread;
  if (pthread_create(&thread, NULL, thread_main, NULL))
    return 1;
  pthread_join(thread, NULL);
  puts("done");
  return 0;
}
