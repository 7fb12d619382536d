#include <stdlib.h>

#include "common/self.h"
#include "dart/walker.h"

static bool attach(void) {
  static st_dart dart;
  stacktick_target *self = st_target_self();
  if (!self->find_symbol(self, "Dart_VersionString"))
    return false;
  if (st_dart_find(self, true, &dart) && st_walk_every_thread(st_dart_walker(&dart), false))
    stacktick_note("Dart: its functions are unnamed, as its walker could not be added.");
  return true;
}

static bool open_target(stacktick_target *target, stacktick_walker *walker) {
  st_dart *dart =
      target->find_symbol(target, "Dart_VersionString") ? calloc(1, sizeof *dart) : NULL;
  if (!dart || !st_dart_find(target, false, dart)) {
    free(dart);
    return false;
  }
  *walker = st_dart_walker(dart);
  return true;
}

static void close_target(stacktick_walker *walker) { free(walker->context); }

const stacktick_adapter st_dart_adapter = {
    .name = "dart", .attach = attach, .open = open_target, .close = close_target};
