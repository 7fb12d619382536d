// Runs `early` and then `late`, with a second thread in `aside`. The argument stretches `late`.
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin(double seconds) {
  for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
    for (volatile int i = 0; i < 200000; i++) {
    }
}

__attribute__((noinline)) static void early(void) {
  // </script><img src=x onerror=alert(2)> stays text.
  spin(0.5);
}
__attribute__((used)) static const char *never_called(void) { return "a secret"; }

__attribute__((noinline)) static void late(double stretch) {
  for (int round = 0; round < 3; round++)
    spin(0.1 * stretch); // the call in late
}

static void *aside(void *unused) {
  pthread_setname_np(pthread_self(), "helper");
  spin(0.2);
  return unused;
}

int main(int argc, char **argv) {
  pthread_t helper;
  pthread_create(&helper, NULL, aside, NULL);
  early();
  pthread_join(helper, NULL);
  late(argc > 1 ? strtod(argv[1], NULL) : 1);
  return 0;
}
