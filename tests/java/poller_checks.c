// Checks the polling sampler in an embedded JVM. test_java_poller.py runs it on each JDK, with the
// class path option and the line of Polled.java's sleep as arguments.
#include <malloc.h>
#include <setjmp.h>
#include <stacktick/java_poller.h>
#include <stacktick/profiler.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define MILLISECOND UINT64_C(1000000)
enum { MAX_SAMPLES = 1000 };

static JavaVM *vm;
static JNIEnv *jni;
static jclass polled;
static unsigned long sleep_line;

typedef struct ring {
  size_t count, naps, cut_short, deepest;
  uint64_t overwritten, times[MAX_SAMPLES], weights[MAX_SAMPLES];
  char thread[64];
} ring;

static void descend(int depth, int milliseconds) {
  jmethodID method = (*jni)->GetStaticMethodID(jni, polled, "descend", "(II)V");
  (*jni)->CallStaticVoidMethod(jni, polled, method, depth, milliseconds);
  assert_false((*jni)->ExceptionCheck(jni));
}

static void take(void *context, const stacktick_java_sample *sample) {
  ring *seen = context;
  for (size_t i = 0; i < sample->frame_count; i++) {
    const stacktick_java_frame *frame = sample->frames[i];
    seen->naps += !strcmp(frame->class_name, "Polled") && !strcmp(frame->method, "nap") &&
                  !strcmp(frame->file, "Polled.java") && frame->line == sleep_line;
  }
  seen->cut_short += sample->cut_short;
  seen->deepest = sample->frame_count > seen->deepest ? sample->frame_count : seen->deepest;
  seen->weights[seen->count] = sample->weight_ns;
  seen->times[seen->count++] = sample->time_ns;
  snprintf(seen->thread, sizeof seen->thread, "%s", sample->thread_name);
}

static ring read_ring(stacktick_java_poller *poller) {
  ring seen = {0};
  uint64_t overwritten = stacktick_java_poller_read(poller, take, &seen);
  seen.overwritten = overwritten;
  return seen;
}

// Sleeps in Java until the poller has taken this many more samples, however busy the machine is.
static ring nap_for_samples(stacktick_java_poller *poller, int depth, size_t more) {
  ring seen = read_ring(poller);
  for (uint64_t goal = seen.count + seen.overwritten + more; seen.count + seen.overwritten < goal;
       seen = read_ring(poller))
    descend(depth, 20);
  return seen;
}

static stacktick_java_poller *start(stacktick_java_poller_options options) {
  stacktick_java_poller *poller;
  options.struct_size = sizeof options;
  options.vm = vm;
  assert_int_equal(stacktick_java_poller_create(&options, &poller), STACKTICK_OK);
  assert_int_equal(stacktick_java_poller_start(poller), STACKTICK_OK);
  return poller;
}

static void by_default_the_main_thread_is_polled_every_10_ms(void **state) {
  (void)state;
  stacktick_java_poller *poller = start((stacktick_java_poller_options){0});
  ring seen = nap_for_samples(poller, 1, 12);
  assert_string_equal(seen.thread, "Java Main Thread");
  assert_true(seen.naps > seen.count / 2);
  for (size_t i = 0; i < seen.count; i++)
    assert_true(seen.weights[i] >= 10 * MILLISECOND);
  stacktick_java_poller_destroy(poller);
}

static void a_full_ring_keeps_the_newest(void **state) {
  (void)state;
  stacktick_java_poller *poller =
      start((stacktick_java_poller_options){.interval_ns = MILLISECOND, .capacity = 8});
  nap_for_samples(poller, 1, 8);
  uint64_t full_since = stacktick_now();
  ring seen = nap_for_samples(poller, 1, 11);
  assert_int_equal(seen.count, 8);
  assert_true(seen.overwritten >= 11);
  for (size_t i = 0; i < seen.count; i++)
    assert_true(seen.times[i] > (i ? seen.times[i - 1] : full_since));
  stacktick_java_poller_destroy(poller);
}

static void a_pause_leaves_a_gap(void **state) {
  (void)state;
  stacktick_java_poller *poller = start((stacktick_java_poller_options){0});
  nap_for_samples(poller, 1, 3);
  assert_int_equal(stacktick_java_poller_resume(poller), STACKTICK_WRONG_STATE);
  assert_int_equal(stacktick_java_poller_pause(poller), STACKTICK_OK);
  uint64_t paused = stacktick_now();
  descend(1, 100);
  uint64_t resumed = stacktick_now();
  assert_int_equal(stacktick_java_poller_resume(poller), STACKTICK_OK);
  ring seen = nap_for_samples(poller, 1, 3);
  assert_true(seen.times[0] < paused && seen.times[seen.count - 1] > resumed);
  for (size_t i = 0; i < seen.count; i++) // no sample lies in the gap, or stands for part of it
    assert_true(seen.times[i] < paused || seen.times[i] - seen.weights[i] >= resumed);
  stacktick_java_poller_destroy(poller);
}

static void deep_stacks_are_marked_as_cut_short(void **state) {
  (void)state;
  stacktick_java_poller *poller = start((stacktick_java_poller_options){.max_frames = 20});
  ring seen = nap_for_samples(poller, 50, 5);
  assert_int_equal(seen.deepest, 20);
  assert_true(seen.cut_short >= seen.naps && seen.naps);
  stacktick_java_poller_destroy(poller);
}

static void two_pollers_watch_different_threads(void **state) {
  (void)state;
  jmethodID method =
      (*jni)->GetStaticMethodID(jni, polled, "startSleeper", "(I)Ljava/lang/Thread;");
  jobject sleeper = (*jni)->CallStaticObjectMethod(jni, polled, method, 600000);
  assert_false((*jni)->ExceptionCheck(jni));
  stacktick_java_poller *main_poller = start((stacktick_java_poller_options){0}),
                        *other = start((stacktick_java_poller_options){.threads = &sleeper,
                                                                       .thread_count = 1});
  assert_string_equal(nap_for_samples(main_poller, 1, 3).thread, "Java Main Thread");
  stacktick_java_poller_destroy(main_poller);
  assert_string_equal(nap_for_samples(other, 1, 3).thread, "the sleeper");
  stacktick_java_poller_destroy(other);
}

static void what_is_not_a_thread_is_refused(void **state) {
  (void)state;
  stacktick_java_poller *poller;
  stacktick_java_poller_options options = {
      .struct_size = sizeof options, .vm = vm, .threads = &polled, .thread_count = 1};
  assert_int_equal(stacktick_java_poller_create(&options, &poller), STACKTICK_INVALID);
  assert_null(poller);
}

static void options_from_other_versions_are_taken(void **state) {
  (void)state;
  stacktick_java_poller *poller;
  struct {
    stacktick_java_poller_options known;
    uint64_t later;
  } options = {{.struct_size = sizeof options, .vm = vm}, 1};
  assert_int_equal(stacktick_java_poller_create(&options.known, &poller), STACKTICK_TOO_NEW);
  options.later = 0;
  assert_int_equal(stacktick_java_poller_create(&options.known, &poller), STACKTICK_OK);
  stacktick_java_poller_destroy(poller);
  options.known.struct_size = offsetof(stacktick_java_poller_options, threads);
  options.known.thread_count = 1; // past the end, so it is not read
  assert_int_equal(stacktick_java_poller_create(&options.known, &poller), STACKTICK_OK);
  stacktick_java_poller_destroy(poller);
}

static size_t restart(stacktick_java_poller *poller, int times) {
  for (int i = 0; i < times; i++) {
    assert_int_equal(stacktick_java_poller_start(poller), STACKTICK_WRONG_STATE);
    stacktick_java_poller_stop(poller);
    assert_int_equal(stacktick_java_poller_start(poller), STACKTICK_OK);
    stacktick_java_poller_destroy(start((stacktick_java_poller_options){.capacity = 100}));
  }
  return mallinfo2().uordblks;
}

static void restarts_leak_nothing(void **state) {
  (void)state;
  enum { RESTARTS = 100, SLACK = 2048 }; // the JVM keeps a little for each thread it has had
  stacktick_java_poller *poller = start((stacktick_java_poller_options){0});
  size_t before = restart(poller, 10), after = restart(poller, RESTARTS);
  assert_true(after < before + RESTARTS * SLACK);
  assert_true(nap_for_samples(poller, 1, 3).naps > 0);
  stacktick_java_poller_destroy(poller);
}

static void samples_wait_in_the_ring_for_each_profile(void **state) {
  (void)state;
  stacktick_java_poller *poller = start((stacktick_java_poller_options){0});
  stacktick_profiler *profiler;
  assert_int_equal(stacktick_profiler_create(NULL, &profiler, NULL), STACKTICK_OK);
  for (int round = 0; round < 2; round++) {
    assert_int_equal(stacktick_java_poller_flush(poller), STACKTICK_WRONG_STATE);
    assert_int_equal(stacktick_profiler_start(profiler, NULL, NULL), STACKTICK_OK);
    nap_for_samples(poller, 1, 4);
    stacktick_java_poller_pause(poller);
    size_t count = read_ring(poller).count, found = 0, naps = 0;
    assert_int_equal(stacktick_java_poller_flush(poller), STACKTICK_OK);
    assert_int_equal(read_ring(poller).count, 0);
    stacktick_profile *profile;
    assert_int_equal(stacktick_profiler_stop(profiler, NULL, &profile, NULL), STACKTICK_OK);
    for (size_t i = 0; i < profile->sample_count; i++)
      found += profile->threads[profile->samples[i].thread].polled;
    for (size_t i = 0; i < profile->function_count; i++)
      naps += strcmp(profile->functions[i].name, "Polled.nap") == 0;
    assert_int_equal(found, count);
    assert_int_equal(naps, 1);
    stacktick_profile_destroy(profile);
    stacktick_java_poller_resume(poller);
  }
  stacktick_profiler_destroy(profiler);
  stacktick_java_poller_destroy(poller);
}

__attribute__((noinline)) static void work_natively(void) {
  for (volatile long i = 0; i < 50000000; i++)
    continue;
}

static bool is_in(const stacktick_profile *profile, const stacktick_sample *sample,
                  const char *name) {
  uint32_t location = profile->stacks[sample->stack].location;
  return strcmp(profile->functions[profile->locations[location].function].name, name) == 0;
}

// The thread naps in Java, works in C, and naps again. The profile has both kinds in that order.
static void polled_samples_line_up_with_native_ones(void **state) {
  (void)state;
  stacktick_profiler *profiler;
  assert_int_equal(stacktick_profiler_create(NULL, &profiler, NULL), STACKTICK_OK);
  assert_int_equal(stacktick_profiler_start(profiler, NULL, NULL), STACKTICK_OK);
  stacktick_java_poller *poller = start((stacktick_java_poller_options){0});
  size_t before = nap_for_samples(poller, 1, 5).count;
  work_natively();
  nap_for_samples(poller, 1, 5);
  stacktick_java_poller_stop(poller);
  assert_int_equal(stacktick_java_poller_flush(poller), STACKTICK_OK);
  stacktick_profile *profile;
  assert_int_equal(stacktick_profiler_stop(profiler, NULL, &profile, NULL), STACKTICK_OK);

  size_t polled_so_far = 0, native = 0;
  for (size_t i = 0; i < profile->sample_count; i++) {
    const stacktick_sample *sample = &profile->samples[i];
    polled_so_far += profile->threads[sample->thread].polled;
    if (is_in(profile, sample, "work_natively")) {
      assert_int_equal(polled_so_far, before);
      native++;
    }
  }
  assert_true(native > 0 && polled_so_far >= before + 5);
  stacktick_profile_destroy(profile);
  stacktick_java_poller_destroy(poller);
  stacktick_profiler_destroy(profiler);
}

int main(int argc, char **argv) {
  if (argc != 3)
    return 2;
  sleep_line = strtoul(argv[2], NULL, 10);
  // With no compiler, the JVM's own use of memory is steady.
  JavaVMOption options[] = {{argv[1]}, {"-Xint"}, {"-Xcheck:jni"}};
  JavaVMInitArgs arguments = {.version = JNI_VERSION_1_8, .nOptions = 3, .options = options};
  if (JNI_CreateJavaVM(&vm, (void **)&jni, &arguments) != JNI_OK ||
      !(polled = (*jni)->FindClass(jni, "Polled")))
    return 1;
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(by_default_the_main_thread_is_polled_every_10_ms),
      cmocka_unit_test(a_full_ring_keeps_the_newest),
      cmocka_unit_test(a_pause_leaves_a_gap),
      cmocka_unit_test(deep_stacks_are_marked_as_cut_short),
      cmocka_unit_test(two_pollers_watch_different_threads),
      cmocka_unit_test(what_is_not_a_thread_is_refused),
      cmocka_unit_test(options_from_other_versions_are_taken),
      cmocka_unit_test(restarts_leak_nothing),
      cmocka_unit_test(samples_wait_in_the_ring_for_each_profile),
      cmocka_unit_test(polled_samples_line_up_with_native_ones),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
