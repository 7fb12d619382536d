// flags: -shared -fPIC
#include "work.h"

void plugin_work(void) { SPIN(40000000); }
