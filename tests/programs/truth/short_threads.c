// Half the work is done by thousands of threads that each live about 0.3 ms, half by the main
// thread. A right profile gives short_lived and long_lived the printed shares.
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "work.h"

__attribute__((noinline)) void short_lived(void) { SPIN(270000); }
__attribute__((noinline)) void long_lived(void) { SPIN(27000000); }

static void *thread_main(void *spent) {
  double start = cpu_seconds();
  short_lived();
  *(double *)spent += cpu_seconds() - start;
  return NULL;
}

int main(void) {
  double in_short = 0, in_long = 0;
  while (in_short + in_long < 2) {
    for (int i = 0; i < 100; i++) {
      pthread_t thread;
      if (pthread_create(&thread, NULL, thread_main, &in_short))
        return 1;
      pthread_join(thread, NULL);
    }
    double start = cpu_seconds();
    long_lived();
    in_long += cpu_seconds() - start;
  }
  printf("truth short_lived %.4f\n", in_short / (in_short + in_long));
  printf("truth long_lived %.4f\n", in_long / (in_short + in_long));
  return 0;
}
