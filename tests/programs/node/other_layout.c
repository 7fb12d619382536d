// flags: -shared -fPIC -Wl,-z,initfirst
// Preloaded, it makes Node publish a layout that differs from its own, as another build would.
extern int CONSTANT __attribute__((weak));

__attribute__((constructor)) static void misinform(void) {
  if (&CONSTANT)
    CONSTANT += 8;
}
