// Loads the libjvm.so that its argument names, never starts a JVM, closes it, and works on.
#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

static void *work(void *unused) {
  for (volatile long i = 0; i < 100000000; i++)
    continue;
  return unused;
}

int main(int argc, char **argv) {
  void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW) : NULL;
  pthread_t thread;
  if (!library || pthread_create(&thread, NULL, work, NULL) || dlclose(library))
    return 1;
  return pthread_join(thread, NULL);
}
