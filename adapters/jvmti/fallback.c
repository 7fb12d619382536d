#include "jvmti/fallback.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stacktick/adapter.h>
#include <stacktick/java_poller.h>
#include <time.h>

// Before JDK 21, HotSpot hands out its JavaVM too early for a thread to attach. It starts its
// fourth Java thread only once it is ready.
enum { THREADS_WHEN_READY = 4 };
enum { ATTEMPTS = 1000, QUICK_LOOKS = 400, QUICK_NS = 5000000, SLOW_NS = 250000000 };

static void rest(long nanoseconds) { nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL); }

static JavaVM *wait_for_vm(const int32_t *thread_count) {
  jint (*get_vms)(JavaVM **, jsize, jsize *) = stacktick_find_symbol("JNI_GetCreatedJavaVMs");
  Dl_info library; // a program may close it again, and this thread would not know
  if (!get_vms || !dladdr(get_vms, &library))
    return NULL;
  dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  for (uint64_t looks = 0;; looks++) {
    JavaVM *vm;
    jsize count;
    if ((!thread_count || __atomic_load_n(thread_count, __ATOMIC_ACQUIRE) >= THREADS_WHEN_READY) &&
        get_vms(&vm, 1, &count) == JNI_OK && count)
      return vm;
    rest(looks < QUICK_LOOKS ? QUICK_NS : SLOW_NS);
  }
}

static void *start_poller(void *thread_count) {
  pthread_setname_np(pthread_self(), "stacktick-start");
  JavaVM *vm = wait_for_vm(thread_count);
  JNIEnv *jni;
  JavaVMAttachArgs attach = {JNI_VERSION_1_6, "stacktick starter", NULL};
  if (!vm || (*vm)->AttachCurrentThreadAsDaemon(vm, (void *)&jni, &attach) != JNI_OK)
    return NULL;
  stacktick_java_poller_options options = {.struct_size = sizeof options, .vm = vm, .drain = true};
  stacktick_java_poller *poller;
  stacktick_error error;
  // JVMTI becomes available a little later.
  for (int i = 0;
       (error = stacktick_java_poller_create(&options, &poller)) == STACKTICK_WRONG_STATE &&
       i < ATTEMPTS;
       i++)
    rest(QUICK_NS);
  if (error || stacktick_java_poller_start(poller))
    stacktick_note("This JVM's main thread could not be polled, so the profile has no Java names.");
  (*vm)->DetachCurrentThread(vm);
  return NULL;
}

void st_java_poll_when_started(const int32_t *thread_count) {
  // The program's signals are not for our threads.
  sigset_t all, before;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  pthread_t thread;
  if (pthread_create(&thread, NULL, start_poller, (void *)thread_count) == 0)
    pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}
