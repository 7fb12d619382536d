#include "cli/record_scout.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "capture/clock.h"
#include "core/futex.h"
#include "sampler/kernel.h"

// `timeout` signals its child and then its group, and a service manager one process after another.
#define SIGNAL_GRACE_NS (10 * ST_MILLISECOND)

static _Noreturn void scout(st_session *session, int socket) {
  // Whoever reads the program's output must not wait for us.
  dup2(socket, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  prctl(PR_SET_NAME, "stacktick-scout");
  bool allowed = *st_kernel_perf_access() == ST_PERF_ALLOWED && st_clock_probe_event() >= 0;
  session->perf = allowed ? ST_PERF_ALLOWED : ST_PERF_REFUSED;

  for (unsigned char signal; read(STDIN_FILENO, &signal, 1) == 1;) {
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    struct timespec grace = st_timespec(SIGNAL_GRACE_NS);
    bool got = sigtimedwait(&only, NULL, &grace) == signal;
    send(STDIN_FILENO, &got, 1, MSG_NOSIGNAL);
  }
  _exit(0);
}

int st_scout_start(st_session *session) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
    return -1;
  if (fork() == 0)
    scout(session, sockets[1]);
  close(sockets[1]);
  setsockopt(sockets[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
             sizeof(struct timeval));
  return sockets[0];
}

bool st_scout_got_signal(int scout, int signal) {
  unsigned char byte = (unsigned char)signal;
  return send(scout, &byte, 1, MSG_NOSIGNAL) == 1 && read(scout, &byte, 1) == 1 && byte;
}
