// A library of functions with frames of many shapes, to be built with and without unwind tables.
// flags: -shared -fPIC
#include <stdlib.h>
#include <string.h>

#define FUNCTION __attribute__((noinline)) static

static volatile int input = 6;

FUNCTION int leaf(int count) {
  int sum = 0;
  for (int i = 0; i < count; i++)
    sum = sum * 31 + input;
  return sum & 0xff;
}

FUNCTION int recursive(int n) { return n < 2 ? leaf(n) : recursive(n - 1) ^ recursive(n - 2) / 3; }

FUNCTION int many_arguments(int a, int b, int c, int d, int e, int f, int g, double h, int i) {
  return leaf(a) + b * c + d * e + f * g + (int)(h * i);
}

FUNCTION int variable_size(int size) {
  char *buffer = memset(__builtin_alloca(size), 1, size);
  return leaf(buffer[input]) + buffer[1];
}

FUNCTION int realigned(int size) {
  _Alignas(128) volatile char aligned[128] = {1};
  volatile char *more = __builtin_alloca(size);
  more[0] = aligned[0];
  return many_arguments(input, input, input, input, input, input, input, input, input) + more[0];
}

FUNCTION int never_fails(int value) {
  if (value < 0)
    abort();
  return leaf(value) + 1;
}

FUNCTION int dispatch(int choice) {
  switch (choice) {
  case 0:
    return recursive(input) + 1;
  case 1:
    return variable_size(input * 8) + 2;
  case 2:
    return realigned(input) + 3;
  case 3:
    return never_fails(input) + 4;
  case 4:
    return leaf(input);
  default:
    return 0;
  }
}

int total;

void run(void) {
  for (int choice = 0; choice < input; choice++)
    total += dispatch(choice);
}
