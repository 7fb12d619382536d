// java -agentpath:libstacktick-jvmti.so[=OPTIONS] profiles the JVM from its start to its end. This
// is a front end like the command, so it reports errors on standard error.
#include <jvmti.h>
#include <stacktick/java_poller.h>
#include <stacktick/profiler.h>
#include <stdlib.h>

#include "hotspot/adapter.h"
#include "jvmti/agentpath/options.h"

typedef struct session {
  st_agentpath_options options;
  JavaVM *vm;
  stacktick_profiler *profiler;
  stacktick_java_poller *poller;
} session;

static session *session_of(jvmtiEnv *jvmti) {
  void *data = NULL;
  (*jvmti)->GetEnvironmentLocalStorage(jvmti, &data);
  return data;
}

static void complain(const char *what, const char *why) {
  fprintf(stderr, "stacktick: %s: %s\n", what, why);
}

static void JNICALL vm_started(jvmtiEnv *jvmti, JNIEnv *jni, jthread main_thread) {
  (void)jni;
  session *self = session_of(jvmti);
  stacktick_failure failure;
  stacktick_profiler_options native = {.struct_size = sizeof native,
                                       .keep_samples = self->options.keep};
  if (stacktick_profiler_create(&native, &self->profiler, &failure) ||
      stacktick_profiler_start(self->profiler, NULL, &failure)) {
    complain("cannot profile", failure.message);
    stacktick_profiler_destroy(self->profiler);
    self->profiler = NULL;
    return;
  }
  stacktick_java_poller_options polled = {.struct_size = sizeof polled,
                                          .vm = self->vm,
                                          .threads = &main_thread,
                                          .thread_count = 1,
                                          .interval_ns = self->options.interval_ns,
                                          .drain = true};
  stacktick_error error = stacktick_java_poller_create(&polled, &self->poller);
  if (error || (error = stacktick_java_poller_start(self->poller)))
    complain("cannot poll the main thread", stacktick_error_message(error));
}

static void JNICALL vm_ending(jvmtiEnv *jvmti, JNIEnv *jni) {
  (void)jni;
  session *self = session_of(jvmti);
  if (!self->profiler)
    return;
  stacktick_java_poller_destroy(self->poller);
  stacktick_profile *profile = NULL;
  stacktick_failure failure;
  if (stacktick_profiler_stop(self->profiler, NULL, &profile, &failure) ||
      stacktick_profile_save(profile, self->options.file, &failure))
    complain("the profile is lost", failure.message);
  stacktick_profile_destroy(profile);
  stacktick_profiler_destroy(self->profiler);
}

static bool listen_to(JavaVM *vm, session *self) {
  jvmtiEnv *jvmti;
  jvmtiEventCallbacks callbacks = {.VMInit = vm_started, .VMDeath = vm_ending};
  return (*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) == JNI_OK &&
         !(*jvmti)->SetEnvironmentLocalStorage(jvmti, self) &&
         !(*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof callbacks) &&
         !(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, NULL) &&
         !(*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL);
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved) {
  (void)reserved;
  session *self = calloc(1, sizeof *self);
  if (!self || !st_agentpath_parse(options, &self->options) || !listen_to(vm, self)) {
    free(self);
    return JNI_ERR;
  }
  self->vm = vm;
  st_hotspot_walk_this_process();
  return JNI_OK;
}
