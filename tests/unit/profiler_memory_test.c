// Fails each allocation of a profiler's life in turn. The build wraps the allocating calls for this
// test, and AddressSanitizer looks for leaks.
#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#include "support/embedding.h"
#include "support/failing.h"

WRAP_MALLOC_FAMILY
WRAP(void *, aligned_alloc, (size_t alignment, size_t size), (alignment, size), NULL)
WRAP(char *, strdup, (const char *text), (text), NULL)
WRAP(void *, mmap, (void *at, size_t size, int protection, int flags, int fd, off_t offset),
     (at, size, protection, flags, fd, offset), MAP_FAILED)

static FILE *sink;
static stacktick_failure failure;

static stacktick_error take_profile(stacktick_profiler *profiler, stacktick_vm *vm) {
  stacktick_error error;
  if ((error = stacktick_profiler_start(profiler, "a", &failure)) ||
      (error = stacktick_profiler_pause(profiler)) ||
      (error = stacktick_profiler_start(profiler, "b", &failure)) ||
      (error = stacktick_profiler_stream(profiler, "c", STACKTICK_STREAM_TRACE, sink, &failure)))
    return error;
  add_sample(0x1000, 1);
  add_code(vm, 0x1000, 16, "late", 1);
  add_sample(0x1001, 1);
  stacktick_code_moved(vm, 0x1000, 0x2000);
  add_sample(0x2000, 1);
  stacktick_profile *profile;
  if ((error = stacktick_profiler_stop(profiler, "c", NULL, &failure)) ||
      (error = stacktick_profiler_stop(profiler, "b", &profile, &failure)))
    return error;
  assert_int_equal(time_in(profile, "late"), 2);
  stacktick_profile_destroy(profile);
  return STACKTICK_OK;
}

static void *live(void *result) {
  stacktick_error *error = result;
  stacktick_vm *vm = NULL;
  stacktick_profiler *profiler = NULL;
  stacktick_profiler_options options = {sizeof options, 60 * ST_SECOND, 64 << 10,
                                        .keep_samples = 2};
  failure = (stacktick_failure){STACKTICK_NO_MEMORY, "memory"};
  if (!(*error = stacktick_thread_set_name("worker")) &&
      !(*error = stacktick_vm_create(&(stacktick_vm_options){sizeof(stacktick_vm_options)}, &vm))) {
    failure = (stacktick_failure){0};
    if (!(*error = stacktick_profiler_create(&options, &profiler, &failure)))
      *error = take_profile(profiler, vm);
  }
  stacktick_profiler_destroy(profiler);
  stacktick_vm_destroy(vm);
  return NULL;
}

static int entries(const char *path) {
  DIR *folder = opendir(path);
  int count = 0;
  while (folder && readdir(folder))
    count++;
  if (folder)
    closedir(folder);
  return count;
}

// Some failures do no harm, as when a cache cannot be made. The profile must then be right.
TEST(each_failure_is_an_error_or_harmless) {
  int descriptors = entries("/proc/self/fd"), errors = 0;
  for (long failing = 1, left = 0; left <= 0; failing++) {
    stacktick_error error;
    allocations_left = failing;
    pthread_join(spawn(live, &error), NULL);
    left = atomic_exchange(&allocations_left, 0);
    if (error && (left > 0 || error != STACKTICK_NO_MEMORY || !strstr(failure.message, "memory")))
      fail_msg("allocation %ld: %s: %s", failing, stacktick_error_message(error), failure.message);
    errors += error != STACKTICK_OK;
    assert_int_equal(entries("/proc/self/fd"), descriptors);
  }
  assert_true(errors > 50);
}

int main(void) {
  sink = fopen("/dev/null", "w");
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_failure_is_an_error_or_harmless)};
  int failures = cmocka_run_group_tests(tests, NULL, NULL);
  fclose(sink);
  return failures;
}
