// One thread waits for a mutex that another holds while it sleeps.
#include <pthread.h>
#include <time.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *queue_up(void *result) {
  pthread_mutex_lock(&lock);
  pthread_mutex_unlock(&lock);
  return result;
}

__attribute__((noinline)) static int doze(void) {
  return nanosleep(&(struct timespec){.tv_sec = 1}, NULL);
}

int main(void) {
  pthread_t thread;
  pthread_mutex_lock(&lock);
  pthread_create(&thread, NULL, queue_up, NULL);
  int failed = doze();
  pthread_mutex_unlock(&lock);
  pthread_join(thread, NULL);
  return failed;
}
