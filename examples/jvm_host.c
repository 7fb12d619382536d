// A native program that embeds a JVM, and gets one profile of both:
//
//   javac -d . examples/jvm_host.java && build/examples/jvm_host
//   stacktick report jvm_host.profile --polled
//
// It works in C and in Java by turns. "Java Main Thread" has samples only during the Java turns.
#include <stacktick/java_poller.h>
#include <stacktick/profiler.h>
#include <stdlib.h>

enum { TURNS = 4, TURN_MS = 150 };

static void check(stacktick_error error, const char *what) {
  if (error) {
    fprintf(stderr, "cannot %s: %s\n", what, stacktick_error_message(error));
    exit(1);
  }
}

__attribute__((noinline)) static void native_turn(void) {
  for (uint64_t end = stacktick_now() + TURN_MS * UINT64_C(1000000); stacktick_now() < end;)
    continue;
}

int main(void) {
  JavaVM *vm;
  JNIEnv *jni;
  JavaVMOption class_path = {.optionString = "-Djava.class.path=."};
  JavaVMInitArgs arguments = {.version = JNI_VERSION_1_8, .nOptions = 1, .options = &class_path};
  if (JNI_CreateJavaVM(&vm, (void **)&jni, &arguments) != JNI_OK)
    return 1;
  jclass guest = (*jni)->FindClass(jni, "Guest");
  jmethodID turn = guest ? (*jni)->GetStaticMethodID(jni, guest, "javaTurn", "(I)V") : NULL;
  if (!turn) {
    (*jni)->ExceptionDescribe(jni);
    return 1;
  }

  stacktick_profiler *profiler;
  stacktick_java_poller *poller;
  stacktick_java_poller_options options = {.struct_size = sizeof options, .vm = vm};
  check(stacktick_profiler_create(NULL, &profiler, NULL), "make a profiler");
  check(stacktick_java_poller_create(&options, &poller), "make a poller");
  check(stacktick_profiler_start(profiler, NULL, NULL), "start the profile");
  check(stacktick_java_poller_start(poller), "start polling");

  for (int i = 0; i < TURNS; i++) {
    native_turn();
    (*jni)->CallStaticVoidMethod(jni, guest, turn, TURN_MS);
  }

  // The ring has kept the latest 1,000 samples. They join the profile with their own times.
  stacktick_java_poller_stop(poller);
  check(stacktick_java_poller_flush(poller), "add the Java samples");
  stacktick_profile *profile;
  check(stacktick_profiler_stop(profiler, NULL, &profile, NULL), "stop the profile");
  check(stacktick_profile_save(profile, "jvm_host.profile", NULL), "write jvm_host.profile");

  stacktick_profile_destroy(profile);
  stacktick_java_poller_destroy(poller);
  stacktick_profiler_destroy(profiler);
  return (*vm)->DestroyJavaVM(vm) != JNI_OK;
}
