// Mixes CPU bursts with nanosleep, poll, epoll_wait and select, none retried, beside a busy thread.
// No call may see EINTR. A right profile shows marker_work under main and thread_main, and no
// waits.
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

#include "work.h"

static void *thread_main(void *arg) {
  marker_work(120000000);
  return arg;
}

// Returns nonzero if the wait was interrupted. Most waits are very short, to make many entries.
static int wait_briefly(int kind, int ms, int epoll) {
  struct epoll_event event;
  int result;
  switch (kind) {
  case 0:
    result = nanosleep(&(struct timespec){0, ms * 1000000 + 1000}, NULL);
    break;
  case 1:
    result = poll(NULL, 0, ms);
    break;
  case 2:
    result = epoll_wait(epoll, &event, 1, ms);
    break;
  default:
    result = select(0, NULL, NULL, NULL, &(struct timeval){0, ms * 1000 + 1});
  }
  return result < 0 && errno == EINTR;
}

int main(void) {
  static const char *const names[] = {"nanosleep", "poll", "epoll_wait", "select"};
  int epoll = epoll_create1(0), interrupted[4] = {0};
  pthread_t thread;
  if (pthread_create(&thread, NULL, thread_main, NULL))
    return 1;
  for (int i = 0; i < 8000; i++) {
    marker_work(30000);
    interrupted[i % 4] += wait_briefly(i % 4, i / 4 % 25 == 0, epoll);
  }
  pthread_join(thread, NULL);
  for (int i = 0; i < 4; i++)
    printf("%s: %s\n", names[i], interrupted[i] ? "EINTR" : "ok");
  return 0;
}
