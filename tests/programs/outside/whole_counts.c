// Makes long calls that only a signal would cut short, and prints how many of each kind were.
// With an argument, it goes on until it has input.
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SIZE = 8 << 20 };
static char sent[SIZE], received[SIZE];
static struct iovec pieces[] = {{sent, 5}, {sent + 5, SIZE / 2 - 5}, {sent + SIZE / 2, SIZE / 2}};
static int ends[2];

static ssize_t by_write(void) { return write(ends[1], sent, SIZE); }
static ssize_t by_writev(void) { return writev(ends[1], pieces, 3); }
static ssize_t by_send(void) { return send(ends[1], sent, SIZE, MSG_NOSIGNAL); }

static ssize_t by_sendmsg(void) {
  return sendmsg(ends[1], &(struct msghdr){.msg_iov = pieces, .msg_iovlen = 3}, 0);
}

static void *receive(void *is_socket) {
  ssize_t size = is_socket ? recv(ends[0], received, SIZE, MSG_WAITALL) : 0, part = 1;
  for (; !is_socket && size < SIZE && part > 0; size += part)
    part = read(ends[0], received + size, (size_t)(SIZE - size));
  close(ends[0]);
  return size == SIZE && memcmp(sent, received, SIZE) == 0 ? received : NULL;
}

static int stream(ssize_t (*call)(void), void *is_socket) {
  pthread_t receiver;
  void *whole;
  if ((is_socket ? socketpair(AF_UNIX, SOCK_STREAM, 0, ends) : pipe(ends)) ||
      pthread_create(&receiver, NULL, receive, is_socket))
    exit(1);
  ssize_t size = call();
  close(ends[1]);
  pthread_join(receiver, &whole);
  return size != SIZE || !whole;
}

int main(int argc, char **argv) {
  (void)argv;
  int zero = open("/dev/zero", O_RDONLY), wrong[6] = {0};
  puts("ready");
  fflush(stdout);
  for (int round = 0; argc > 1 ? !poll(&(struct pollfd){0, POLLIN}, 1, 0) : round < 10; round++) {
    memset(received, 1, SIZE);
    wrong[0] += read(zero, received, SIZE) != SIZE || memchr(received, 1, SIZE);
    wrong[1] += getrandom(sent, SIZE, 0) != SIZE;
    wrong[2] += stream(by_write, NULL);
    wrong[3] += stream(by_writev, NULL);
    wrong[4] += stream(by_send, ends);
    wrong[5] += stream(by_sendmsg, ends);
  }
  printf("short: read %d getrandom %d write %d writev %d send %d sendmsg %d\n", wrong[0], wrong[1],
         wrong[2], wrong[3], wrong[4], wrong[5]);
  return 0;
}
