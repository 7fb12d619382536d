// Exports what CPython does, with a version and a layout that nobody knows.
#include <time.h>

const unsigned long Py_Version = 0x036300f0;
char PyCode_Type[512], PyUnicode_Type[512], PyBytes_Type[512];
char _PyRuntime[4096] = "xdebugpy";

__attribute__((noinline)) void _PyEval_EvalFrameDefault(void) {
  while (clock() < CLOCKS_PER_SEC / 10)
    continue;
}

int main(void) {
  _PyEval_EvalFrameDefault();
  return 0;
}
