// flags: -shared -fPIC -fomit-frame-pointer -fno-optimize-sibling-calls
// The native half of Calls.java. It declares the little of JNI that it uses.
#include <stdint.h>

enum { GET_STATIC_METHOD_ID = 113, CALL_STATIC_LONG_METHOD = 135 };

typedef void *const *const *jni_env;

__attribute__((noinline)) static int64_t spin_in_c(int rounds) {
  volatile uint64_t x[16] = {1};
  for (int i = 0; i < rounds; i++)
    x[i & 15] = x[0] * 31 + i;
  return (int64_t)x[0];
}

int64_t Java_Calls_inner(jni_env env, void *holder, int rounds) {
  (void)env, (void)holder;
  return spin_in_c(rounds);
}

int64_t Java_Calls_outer(jni_env env, void *holder, int rounds) {
  void *(*find)(jni_env, void *, const char *, const char *) = (*env)[GET_STATIC_METHOD_ID];
  int64_t (*call)(jni_env, void *, void *, ...) = (*env)[CALL_STATIC_LONG_METHOD];
  return call(env, holder, find(env, holder, "callback", "(I)J"), rounds);
}
