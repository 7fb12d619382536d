// Takes the place of an architecture's folder where there is none.
#include "hotspot/walker.h"

bool st_jvm_make_walker(st_jvm *jvm, stacktick_walker *walker) {
  (void)jvm, (void)walker;
  return false;
}
