// Has a signal without SA_RESTART end thousands of reads. Each must fail with EINTR, also when a
// tick of the profiler arrives with that signal.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "work.h"

static volatile sig_atomic_t signals;
static volatile int reading;
static int ends[2];
static pthread_t reader;

static void on_signal(int number) { signals += number == SIGUSR1; }

static int is_asleep(void) {
  char text[128] = "";
  int fd = open("/proc/self/stat", O_RDONLY);
  return read(fd, text, sizeof text - 1) > 0 && close(fd) == 0 && strstr(text, ") S");
}

// Interrupts each read once it sleeps, and feeds it if it goes back to sleep.
static void *thread_main(void *unused) {
  for (int round = 1; reading >= 0; round++) {
    while (reading >= 0 && (reading != round || !is_asleep()))
      usleep(20);
    pthread_kill(reader, SIGUSR1);
    while (reading == round && (signals < round || !is_asleep()))
      usleep(20);
    if (reading == round && write(ends[1], "x", 1) != 1)
      break;
  }
  return unused;
}

int main(void) {
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
  reader = pthread_self();
  pthread_t thread;
  if (pipe(ends) || pthread_create(&thread, NULL, thread_main, NULL))
    return 1;
  // A long vector keeps the call in the kernel for a while before it sleeps.
  static char byte;
  static struct iovec vector[1024];
  for (int i = 0; i < 1024; i++)
    vector[i] = (struct iovec){&byte, 1};
  int restarted = 0;
  for (int round = 1; round <= 4000; round++) {
    marker_work(100000);
    reading = round;
    restarted += readv(ends[0], vector, 1024) != -1 || errno != EINTR;
    reading = 0;
  }
  reading = -1;
  pthread_join(thread, NULL);
  printf("restarted %d\n", restarted);
  return 0;
}
