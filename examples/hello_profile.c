// Profiles itself: hello_profile && stacktick report hello.profile
#include <stacktick/profiler.h>

static void work(void) {
  for (volatile long i = 0; i < 300000000; i++)
    continue;
}

int main(void) {
  stacktick_profiler *profiler;
  stacktick_failure failure;
  if (stacktick_profiler_create(NULL, &profiler, &failure) ||
      stacktick_profiler_start(profiler, "hello", &failure))
    return fprintf(stderr, "%s\n", failure.message), 1;
  work();
  if (stacktick_profiler_save(profiler, "hello", "hello.profile", &failure))
    return fprintf(stderr, "%s\n", failure.message), 1;
  stacktick_profiler_destroy(profiler);
}
