// flags: -shared -fPIC -fomit-frame-pointer
// The C side of crossing.dart.
#include <stdint.h>

int64_t native_spin(int64_t rounds) {
  volatile int64_t sum = 0;
  for (int64_t i = 0; i < rounds; i++)
    sum += i;
  return sum;
}

int64_t native_repeat(int64_t (*callback)(int64_t), int64_t times, int64_t argument) {
  int64_t sum = 0;
  for (int64_t i = 0; i < times; i++)
    sum += callback(argument);
  return sum;
}
