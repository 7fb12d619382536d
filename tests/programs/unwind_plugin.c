// A library whose builds differ only in FRAME_SIZE, and so in their unwind rules.
// flags: -shared -fPIC
#ifndef FRAME_SIZE
#define FRAME_SIZE 200
#endif

void call_back(void (*function)(void)) {
  char buffer[FRAME_SIZE];
  for (int i = 0; i < FRAME_SIZE; i++)
    ((volatile char *)buffer)[i] = 1;
  function();
  __asm__ volatile("" : : "r"(buffer) : "memory");
}
