// Installs a seccomp filter that kills it for calls that it never makes but a profiler might.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "work.h"

#define KILL_FOR(call)                                                                             \
  BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1),                                           \
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)

static void *thread_main(void *unused) {
  marker_work(400000000);
  return unused;
}

int main(int argc, char **argv) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      KILL_FOR(perf_event_open),
      KILL_FOR(timer_create),
      KILL_FOR(timer_delete),
      KILL_FOR(shmat),
      KILL_FOR(sigaltstack),
      KILL_FOR(rt_sigreturn),
      KILL_FOR(mremap),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  marker_work(20000000);
  if (argc == 1 && (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
                    syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter)))
    return 1;
  pthread_t thread;
  pthread_create(&thread, NULL, thread_main, NULL);
  pthread_join(thread, NULL);
  if (argc == 1)
    execl(argv[0], argv[0], "again", NULL);
  puts("done");
  return 0;
}
