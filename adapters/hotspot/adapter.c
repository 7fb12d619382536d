#include "hotspot/adapter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/self.h"
#include "hotspot/code_cache.h"
#include "hotspot/walker.h"
#include "jvmti/fallback.h"

static st_jvm own_jvm;

static bool understand(stacktick_target *target, st_jvm *jvm, stacktick_walker *walker) {
  return st_jvm_read_layout(target, &jvm->layout) && st_jvm_make_walker(jvm, walker);
}

static void note_unknown(stacktick_target *target, const st_jvm *jvm, const char *consequence) {
  char line[256], release[32] = "this JVM";
  if (jvm->layout.release)
    snprintf(release, sizeof release, "this JVM (Java %d)", jvm->layout.release);
  snprintf(line, sizeof line, "The frames of %s are not known: %s", release, consequence);
  target->note(target, line);
}

static void poll_instead(stacktick_target *self, const st_jvm *jvm) {
#ifdef ST_HAS_JDK
  note_unknown(self, jvm,
               "CPU samples have no Java names. Its main thread was polled too, in elapsed time "
               "and only at safepoints: see report --thread 'Java Main Thread'.");
  st_java_poll_when_started((const int32_t *)jvm->layout.thread_count);
#else
  note_unknown(self, jvm, "Java code has no names. Build stacktick with a JDK to poll it.");
#endif
}

bool st_hotspot_walk_this_process(void) {
  stacktick_target *self = st_target_self();
  own_jvm.direct = self->reader;
  stacktick_walker walker;
  const char *method = getenv("STACKTICK_JAVA");
  if (!understand(self, &own_jvm, &walker) || (method && strcmp(method, "poll") == 0) ||
      st_walk_every_thread(walker, true))
    return false;
  // Else the compilers record inlining and lines only at calls and safepoints.
  *(bool *)own_jvm.layout.debug_non_safepoints = true;
  return true;
}

static bool attach(void) {
  // Some launchers export JNI's functions too, but only a JVM has the first of these.
  if (!stacktick_find_symbol("JVM_NanoTime") || !stacktick_find_symbol("JNI_GetCreatedJavaVMs"))
    return false;
  if (!st_hotspot_walk_this_process())
    poll_instead(st_target_self(), &own_jvm);
  return true;
}

static void close_outside(stacktick_walker *walker) {
  st_jvm *jvm = walker->context;
  free(jvm->recent);
  free(jvm);
}

static bool open_outside(stacktick_target *target, stacktick_walker *walker) {
  if (!target->find_symbol(target, "JVM_NanoTime"))
    return false;
  st_jvm *jvm = calloc(1, sizeof *jvm);
  if (!jvm)
    return false;
  jvm->pid = target->pid;
  bool known = understand(target, jvm, walker);
  // Until then, the loader may still be filling in its tables, and its flags are not yet parsed.
  bool started = st_peek32(target->reader, jvm->layout.thread_count) > 0;
  if (!known) {
    if (started || !target->find_symbol(target, "gHotSpotVMStructs"))
      note_unknown(target, jvm, "Java code has no names.");
    free(jvm);
    return false;
  }
  if (started && !st_jvm_peek(target->reader, jvm->layout.debug_non_safepoints, 1))
    target->note(target, "This JVM records inlining and lines only at calls and safepoints, so "
                         "some time counts towards callers. For full detail, start it with "
                         "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints.");
  jvm->recent = calloc(ST_RECENT_BLOBS, sizeof *jvm->recent); // optional
  return true;
}

const stacktick_adapter st_hotspot_adapter = {
    .name = "hotspot", .attach = attach, .open = open_outside, .close = close_outside};
