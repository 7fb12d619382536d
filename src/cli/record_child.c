#include "cli/record_child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/record_scout.h"
#include "core/futex.h"
#include "inject/environment.h"
#include "inject/program.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

void st_child_prepare(st_child *child, st_session *session) {
  static const int watched[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT,  SIGTERM,
                                SIGUSR1, SIGUSR2, SIGTSTP, SIGTTIN,  SIGTTOU,
                                SIGCONT, SIGALRM, SIGABRT, SIGWINCH, SIGPWR};
  *child = (st_child){0};
  sigemptyset(&child->watched);
  for (size_t i = 0; i < ST_COUNT(watched); i++)
    sigaddset(&child->watched, watched[i]);
  for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++)
    sigaddset(&child->watched, signal);
  // Failed writes are reported as errors instead.
  sigset_t blocked = child->watched;
  sigaddset(&blocked, SIGPIPE);
  sigaddset(&blocked, SIGXFSZ);
  sigprocmask(SIG_BLOCK, &blocked, &child->original_mask);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->original_child_action);
  child->scout = st_scout_start(session);
}

static int execute(void *command, char *const *environment) {
  execvpe(*(char **)command, command, environment);
  return errno;
}

static _Noreturn void become(const st_child *child, const st_injection *injection, char **command,
                             int line) {
  sigaction(SIGCHLD, &child->original_child_action, NULL);
  sigprocmask(SIG_SETMASK, &child->original_mask, NULL);
  int error =
      child->has_agent ? st_environment_inject(injection, environ, execute, command) : E2BIG;
  if (error == E2BIG)
    error = execute(command, environ);
  _exit(write(line, &error, sizeof error) < 0);
}

static int fail_to_start(const char *name, int error) {
  if (error == ENOENT && !strchr(name, '/'))
    st_cli_say("%s: command not found", name);
  else if (error == ENOENT && access(name, F_OK) == 0)
    st_cli_say("cannot run %s: its interpreter does not exist", name);
  else
    st_cli_say("cannot run %s: %s", name, strerror(error));
  return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

// When the command closes a pipe or socket that it inherited, the other end must see that at once.
static void let_go_of_pipes(void) {
  DIR *open_files = opendir("/proc/self/fd");
  int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const struct dirent *entry; open_files && (entry = readdir(open_files));) {
    int fd = (int)strtol(entry->d_name, NULL, 10);
    struct stat file;
    if (fd != STDERR_FILENO && fcntl(fd, F_GETFD) == 0 && fstat(fd, &file) == 0 &&
        (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
      dup2(nothing, fd);
  }
  close(nothing);
  if (open_files)
    closedir(open_files);
}

// Perf events cannot be put on a program until it exists, so one that takes no agent is held back
// until we end our side of the line. The other side ends as it is executed.
int st_child_start(st_child *child, st_recorder *recorder, const st_injection *injection,
                   char **command) {
  st_program_kind kind = st_program_inspect(injection, command[0], true);
  child->has_agent = kind == ST_PROGRAM_TAKES_AGENT;
  child->privileged = kind == ST_PROGRAM_PRIVILEGED;
  child->recorder = recorder;
  bool held = kind == ST_PROGRAM_SELF_CONTAINED;
  int error = 0, line[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) || (child->pid = fork()) < 0)
    return fail_to_start(command[0], errno);
  if (child->pid == 0) {
    close(line[0]);
    while (held && read(line[1], &error, sizeof error) < 0 && errno == EINTR)
      continue;
    become(child, injection, command, line[1]);
  }
  close(line[1]);
  if (held)
    st_recorder_expect_command(recorder, child->pid);
  shutdown(line[0], SHUT_WR);
  let_go_of_pipes();
  bool failed = read(line[0], &error, sizeof error) > 0;
  close(line[0]);
  if (!failed)
    return 0;
  waitpid(child->pid, NULL, 0);
  return fail_to_start(command[0], error);
}

void st_take_default_action(int signal) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, signal);
  sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  raise(signal);
  sigprocmask(SIG_UNBLOCK, &only, NULL);
  sigprocmask(SIG_BLOCK, &only, NULL);
}

static uint64_t nanoseconds(struct timeval time) {
  return (uint64_t)time.tv_sec * ST_SECOND + (uint64_t)time.tv_usec * ST_MICROSECOND;
}

// The shell learns that its job has stopped from us. A plain SIGSTOP for the command alone is not
// job control, and whoever sent it would not know to continue us.
static void follow_state(st_child *child) {
  // Stops for the outside sampler's ptrace show here too, and are its to collect.
  siginfo_t change = {0};
  waitid(P_PID, (id_t)child->pid, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT);
  struct rusage usage;
  if (!change.si_pid || change.si_code == CLD_TRAPPED ||
      wait4(child->pid, &child->status, WNOHANG | WUNTRACED, &usage) != child->pid)
    return;
  if (!WIFSTOPPED(child->status)) {
    child->ended = true;
    child->cpu_ns = ST_MAX(nanoseconds(usage.ru_utime) + nanoseconds(usage.ru_stime), 1);
  } else if (child->suspending || tcgetpgrp(STDIN_FILENO) == getpgrp()) {
    if (child->suspending || WSTOPSIG(child->status) != SIGSTOP)
      st_recorder_suspend(child->recorder, st_take_default_action, WSTOPSIG(child->status));
    child->suspending = false;
  }
}

// As a container's first process, we inherit its orphans. Each would stay a zombie, and keep its
// ring.
static void bury_orphans(const st_child *child) {
  for (siginfo_t ended = {0}; getpid() == 1; ended.si_pid = 0)
    if (waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD) || !ended.si_pid ||
        ended.si_pid == child->pid || waitpid(ended.si_pid, NULL, WNOHANG) <= 0)
      return;
}

static void pass_on(st_child *child, const siginfo_t *info) {
  int signal = info->si_signo;
  child->suspending |= signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
  bool has_it = st_scout_got_signal(child->scout, signal) && getpgid(child->pid) == getpgrp();
  // Some servers signal their parent that they are ready, and would die of hearing it back.
  bool says_ready = (signal == SIGUSR1 || signal == SIGUSR2) && info->si_pid == child->pid;
  if (!has_it && !says_ready)
    kill(child->pid, signal);
}

void st_child_wait(st_child *child, uint64_t deadline_ns) {
  for (uint64_t now; !child->ended && (now = stacktick_now(), !deadline_ns || now < deadline_ns);) {
    struct timespec left = st_timespec(deadline_ns - now);
    siginfo_t info;
    int signal = sigtimedwait(&child->watched, &info, deadline_ns ? &left : NULL);
    if (signal == SIGCHLD) {
      follow_state(child);
      bury_orphans(child);
    } else if (signal > 0) {
      pass_on(child, &info);
    }
  }
}

int st_child_end_alike(const st_child *child) {
  if (!WIFSIGNALED(child->status))
    return WEXITSTATUS(child->status);
  // A core file of ours would overwrite the command's.
  prctl(PR_SET_DUMPABLE, 0);
  st_take_default_action(WTERMSIG(child->status));
  return EXIT_SIGNALLED + WTERMSIG(child->status);
}
