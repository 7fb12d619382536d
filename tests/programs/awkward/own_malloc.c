// Replaces malloc with one that counts its calls, so that any of the profiler's show.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "work.h"

enum { ALIGNMENT = 16 };
static _Alignas(ALIGNMENT) char heap[1 << 20];
static atomic_size_t used, calls;

void *malloc(size_t size) {
  calls++;
  size_t start = atomic_fetch_add(&used, (size / ALIGNMENT + 1) * ALIGNMENT);
  return start + size <= sizeof heap ? heap + start : NULL;
}

// The pointer keeps the compiler from turning this into a call to itself.
void *calloc(size_t count, size_t size) {
  void *(*volatile allocate)(size_t) = malloc;
  return allocate(count * size);
}

void *realloc(void *old, size_t size) {
  void *grown = malloc(size);
  return grown && old ? memmove(grown, old, size) : grown;
}

void free(void *block) { (void)block; }

static void *thread_main(void *unused) {
  marker_work(150000000);
  return unused;
}

int main(void) {
  marker_work(150000000);
  pthread_t thread;
  pthread_create(&thread, NULL, thread_main, NULL);
  pthread_join(thread, NULL);
  printf("%zu calls\n", calls);
  return 0;
}
