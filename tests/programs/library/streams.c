// Streams both formats, for over a second and so in several pieces, beside an ordinary profile.
#include <stacktick/profiler.h>

#include <time.h>

__attribute__((noinline)) static void early(void) {
  for (volatile long i = 0; i < 1000000; i++)
    continue;
}

__attribute__((noinline)) static void late(void) {
  for (volatile int i = 0; i < 1000001; i++)
    continue;
}

int main(void) {
  FILE *trace = fopen("out.trace.json", "w"), *log = fopen("out.v8log", "w");
  stacktick_profiler *profiler;
  stacktick_failure failure = {0};
  if (!trace || !log || stacktick_profiler_create(NULL, &profiler, &failure) ||
      stacktick_profiler_pause(profiler) || stacktick_profiler_start(profiler, NULL, &failure) ||
      stacktick_profiler_stream(profiler, "trace", STACKTICK_STREAM_TRACE, trace, &failure) ||
      stacktick_profiler_stream(profiler, "log", STACKTICK_STREAM_V8_LOG, log, &failure) ||
      stacktick_profiler_resume(profiler))
    return fprintf(stderr, "%s\n", failure.message), 1;
  while (clock() < CLOCKS_PER_SEC * 6 / 5)
    early();
  while (clock() < CLOCKS_PER_SEC * 8 / 5)
    late();
  if (stacktick_profiler_pause(profiler) ||
      stacktick_profiler_stop(profiler, "trace", NULL, &failure) ||
      stacktick_profiler_stop(profiler, "log", NULL, &failure) ||
      stacktick_profiler_save(profiler, NULL, "stacktick.profile", &failure))
    return fprintf(stderr, "%s\n", failure.message), 1;
  stacktick_profiler_destroy(profiler);
  return fclose(trace) || fclose(log);
}
