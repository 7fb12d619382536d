// The polling thread, and the calls that steer it.
#include <time.h>

#include "jvmti/poller.h"

enum { BILLION = 1000000000 };

static void change_state(stacktick_java_poller *poller, st_poller_state state) {
  poller->state = state;
  poller->last_poll_ns = stacktick_now(); // a gap belongs to no sample
  pthread_cond_broadcast(&poller->changed);
}

static void poll_threads(stacktick_java_poller *poller, JNIEnv *jni) {
  uint64_t now = stacktick_now(), elapsed = now - poller->last_poll_ns;
  poller->last_poll_ns = now;
  for (size_t i = 0; i < poller->options.thread_count; i++)
    st_java_ring_take(poller, jni, &poller->tracks[i], elapsed);
  if (poller->options.drain)
    st_java_ring_flush(poller); // what does not fit now goes next time
}

static void poll_until_stopped(stacktick_java_poller *poller, JNIEnv *jni) {
  uint64_t interval = poller->options.interval_ns, rested = 0;
  while (poller->state != ST_POLLER_STOPPED) {
    uint64_t due = poller->last_poll_ns + interval;
    due = due > rested ? due : rested;
    if (poller->state == ST_POLLER_PAUSED) {
      pthread_cond_wait(&poller->changed, &poller->lock);
    } else if (stacktick_now() < due) {
      struct timespec until = {(time_t)(due / BILLION), (long)(due % BILLION)};
      pthread_cond_timedwait(&poller->changed, &poller->lock, &until);
    } else {
      poll_threads(poller, jni);
      rested = stacktick_now() + interval / 4; // slow polls must leave the lock to others too
    }
  }
}

static void *run(void *argument) {
  stacktick_java_poller *poller = argument;
  pthread_setname_np(pthread_self(), "stacktick-poll");
  JavaVM *vm = poller->options.vm;
  JavaVMAttachArgs attach = {JNI_VERSION_1_6, "stacktick poller", NULL};
  JNIEnv *jni;
  // Android's header takes a JNIEnv ** here, and others a void **.
  bool attached = (*vm)->AttachCurrentThreadAsDaemon(vm, (void *)&jni, &attach) == JNI_OK;
  pthread_mutex_lock(&poller->lock);
  change_state(poller, attached ? ST_POLLER_RUNNING : ST_POLLER_STOPPED);
  if (attached)
    poll_until_stopped(poller, jni);
  pthread_mutex_unlock(&poller->lock);
  if (attached)
    (*vm)->DetachCurrentThread(vm);
  return NULL;
}

static stacktick_error launch(stacktick_java_poller *poller) {
  if (pthread_create(&poller->thread, NULL, run, poller))
    return STACKTICK_SYSTEM;
  for (poller->state = ST_POLLER_STARTING; poller->state == ST_POLLER_STARTING;)
    pthread_cond_wait(&poller->changed, &poller->lock);
  if (poller->state != ST_POLLER_STOPPED)
    return STACKTICK_OK;
  pthread_join(poller->thread, NULL);
  return STACKTICK_WRONG_STATE;
}

stacktick_error stacktick_java_poller_start(stacktick_java_poller *poller) {
  pthread_mutex_lock(&poller->steering);
  pthread_mutex_lock(&poller->lock);
  stacktick_error error =
      poller->state == ST_POLLER_STOPPED ? launch(poller) : STACKTICK_WRONG_STATE;
  pthread_mutex_unlock(&poller->lock);
  pthread_mutex_unlock(&poller->steering);
  return error;
}

static stacktick_error switch_state(stacktick_java_poller *poller, st_poller_state from,
                                    st_poller_state to) {
  pthread_mutex_lock(&poller->lock);
  bool allowed = poller->state == from;
  if (allowed)
    change_state(poller, to);
  pthread_mutex_unlock(&poller->lock);
  return allowed ? STACKTICK_OK : STACKTICK_WRONG_STATE;
}

stacktick_error stacktick_java_poller_pause(stacktick_java_poller *poller) {
  return switch_state(poller, ST_POLLER_RUNNING, ST_POLLER_PAUSED);
}

stacktick_error stacktick_java_poller_resume(stacktick_java_poller *poller) {
  return switch_state(poller, ST_POLLER_PAUSED, ST_POLLER_RUNNING);
}

void stacktick_java_poller_stop(stacktick_java_poller *poller) {
  pthread_mutex_lock(&poller->steering);
  pthread_mutex_lock(&poller->lock);
  bool started = poller->state != ST_POLLER_STOPPED;
  change_state(poller, ST_POLLER_STOPPED);
  pthread_mutex_unlock(&poller->lock);
  if (started)
    pthread_join(poller->thread, NULL);
  pthread_mutex_unlock(&poller->steering);
}
