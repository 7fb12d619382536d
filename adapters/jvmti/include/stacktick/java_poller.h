// A sampler for any JVM. A thread of its own asks for the stacks of chosen threads at an interval,
// through JNI and JVMTI alone. It measures elapsed time, and sees threads only at safepoints.
#ifndef STACKTICK_JAVA_POLLER_H
#define STACKTICK_JAVA_POLLER_H

#include <jni.h>
#include <stacktick/stacktick.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct stacktick_java_poller stacktick_java_poller;

// A field that is 0 takes its default.
typedef struct stacktick_java_poller_options {
  size_t struct_size; // sizeof(stacktick_java_poller_options)
  JavaVM *vm;
  const jobject *threads; // java.lang.Thread objects; by default, the one named "main"
  size_t thread_count;
  uint64_t interval_ns; // 10 ms
  size_t capacity;      // of the ring, in samples: 1,000. A full ring loses its oldest.
  size_t max_frames;    // the innermost 1,024
  bool drain;           // flush after each poll
} stacktick_java_poller_options;

typedef struct stacktick_java_frame {
  const char *class_name; // "java.util.HashMap"
  const char *method;     // "get"
  const char *file;       // "java/util/HashMap.java", or NULL
  uint32_t line;          // or 0
} stacktick_java_frame;

typedef struct stacktick_java_sample {
  const char *thread_name; // "Java Main Thread" for the main one
  uint64_t time_ns;        // from stacktick_now()
  uint64_t weight_ns;
  const stacktick_java_frame *const *frames; // innermost first
  size_t frame_count;
  bool cut_short;
} stacktick_java_sample;

// Call these two on a thread that is attached to the JVM, once that has started and before it ends.
// Destroy stops the poller first.
STACKTICK_API stacktick_error stacktick_java_poller_create(
    const stacktick_java_poller_options *options, stacktick_java_poller **poller);
STACKTICK_API void stacktick_java_poller_destroy(stacktick_java_poller *poller);

// Any thread may make the calls below. Once pause or stop returns, no sample is being taken. Stop
// ends the polling thread and keeps the ring, and the poller can then start again.
STACKTICK_API stacktick_error stacktick_java_poller_start(stacktick_java_poller *poller);
STACKTICK_API stacktick_error stacktick_java_poller_pause(stacktick_java_poller *poller);
STACKTICK_API stacktick_error stacktick_java_poller_resume(stacktick_java_poller *poller);
STACKTICK_API void stacktick_java_poller_stop(stacktick_java_poller *poller);

// Visits the ring's samples, oldest first, and leaves them there. `visit` must not call the poller
// or keep a pointer. Returns how many samples have been overwritten so far.
STACKTICK_API uint64_t stacktick_java_poller_read(
    stacktick_java_poller *poller,
    void (*visit)(void *context, const stacktick_java_sample *sample), void *context);

// Moves the ring's samples into the running profiles. Those that it cannot move stay in the ring.
STACKTICK_API stacktick_error stacktick_java_poller_flush(stacktick_java_poller *poller);

#ifdef __cplusplus
}
#endif
#endif
