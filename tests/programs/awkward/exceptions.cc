// Two threads throw C++ exceptions through frames with destructors, so samples land in the
// unwinder. A right profile shows marker_work and __cxa_throw under descend under thread_main.
#include <cstdio>
#include <pthread.h>
#include <stdexcept>

#include "work.h"

struct Counts {
  long caught = 0, destroyed = 0;
};

class Guard {
  Counts &counts;

public:
  explicit Guard(Counts &kept) : counts(kept) {}
  ~Guard() { counts.destroyed++; }
};

__attribute__((noinline)) void descend(Counts &counts, int depth) {
  Guard guard{counts};
  if (depth > 0)
    return descend(counts, depth - 1);
  marker_work(6000);
  if (counts.caught >= 0)
    throw std::runtime_error("expected");
}

extern "C" void *thread_main(void *arg) {
  Counts &counts = *static_cast<Counts *>(arg);
  for (int i = 0; i < 12000; i++) {
    try {
      descend(counts, 8);
    } catch (const std::runtime_error &) {
      counts.caught++;
    }
  }
  return nullptr;
}

int main() {
  pthread_t threads[2];
  Counts counts[2];
  for (int i = 0; i < 2; i++)
    if (pthread_create(&threads[i], nullptr, thread_main, &counts[i]))
      return 1;
  for (int i = 0; i < 2; i++) {
    pthread_join(threads[i], nullptr);
    std::printf("caught %ld, destroyed %ld\n", counts[i].caught, counts[i].destroyed);
  }
  return 0;
}
