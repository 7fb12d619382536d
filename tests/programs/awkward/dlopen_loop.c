// flags: -ldl
// Two threads load, call and unload libm and libz, so code appears and vanishes at reused
// addresses. A right profile shows marker_work, dlopen, cbrt and crc32 under thread_main.
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

static void *load(const char *name) {
  void *lib = dlopen(name, RTLD_NOW);
  if (!lib) {
    puts(dlerror());
    exit(1);
  }
  return lib;
}

static void *thread_main(void *arg) {
  static const unsigned char data[65536];
  unsigned long *sum = arg;
  for (int i = 0; i < 500; i++) {
    void *lib = load("libm.so.6");
    double (*cube_root)(double) = dlsym(lib, "cbrt");
    for (int k = 0; k < 1000; k++)
      *sum += cube_root(k + 0.5);
    dlclose(lib);
    lib = load("libz.so.1");
    unsigned long (*crc)(unsigned long, const void *, unsigned) = dlsym(lib, "crc32");
    *sum += crc(i, data, sizeof data);
    dlclose(lib);
    marker_work(150000);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[2];
  unsigned long sums[2] = {0};
  for (int i = 0; i < 2; i++)
    if (pthread_create(&threads[i], NULL, thread_main, &sums[i]))
      return 1;
  for (int i = 0; i < 2; i++)
    pthread_join(threads[i], NULL);
  printf("sums %lu %lu\n", sums[0], sums[1]);
  return 0;
}
