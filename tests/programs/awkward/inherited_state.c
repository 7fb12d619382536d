// Prints all that it can see of its signals, environment, descriptors and limits, as it changes
// them and hands them to threads and to new programs.
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static void *show(void *when) {
  marker_work(20000000);
  sigset_t mask;
  sigprocmask(SIG_BLOCK, NULL, &mask);
  printf("%s:", (char *)when);
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    printf(" %x,%d%d%d", action.sa_flags, sigismember(&mask, number),
           action.sa_handler == SIG_DFL ? 0 : 1 + (action.sa_handler != SIG_IGN),
           sigismember(&action.sa_mask, SIGTRAP));
  }
  stack_t stack;
  sigaltstack(NULL, &stack);
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  printf(" stack %zu %d files %lu children %d open", stack.ss_size, stack.ss_flags, files.rlim_cur,
         waitpid(-1, NULL, WNOHANG));
  for (int fd = 0; fd < 64; fd++)
    if (fcntl(fd, F_GETFD) >= 0)
      printf(" %d", fd);
  for (char **entry = environ; *entry; entry++)
    printf(" %s", *entry);
  puts("");
  fflush(stdout);
  return NULL;
}

static void show_everywhere(char *program) {
  show("here");
  pthread_t thread;
  pthread_create(&thread, NULL, show, "thread");
  pthread_join(thread, NULL);
  pid_t child;
  posix_spawn(&child, program, NULL, NULL, (char *[]){program, "spawned", NULL}, environ);
  wait(NULL);
  if (fork() == 0)
    _exit(execle(program, program, "executed", NULL, (char *[]){"LD_PRELOAD=", "A=b", NULL}));
  wait(NULL);
  setenv("PROGRAM", program, 1);
  printf("system %d\n", system("echo \"$0\" 'it'\\''s'; \"$PROGRAM\" shell; exit 3"));
}

static sigjmp_buf jump;

static void on_signal(int number) {
  show("handler");
  siglongjmp(jump, number);
}

int main(int argc, char **argv) {
  if (argc > 1)
    return show(argv[1]) != NULL;
  show_everywhere(argv[0]);

  struct sigaction action = {.sa_handler = on_signal};
  sigfillset(&action.sa_mask);
  sigaction(SIGUSR1, &action, NULL);
  if (!sigsetjmp(jump, 1))
    raise(SIGUSR1);
  show("jumped");

  sigset_t mask;
  sigemptyset(&mask);
  sigaddset(&mask, SIGTRAP);
  sigprocmask(SIG_BLOCK, &mask, NULL);
  show_everywhere(argv[0]);

  static char stack[65536];
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  signal(SIGTRAP, SIG_IGN);
  sigfillset(&mask);
  sigprocmask(SIG_SETMASK, &mask, NULL);
  show_everywhere(argv[0]);
  return 0;
}
