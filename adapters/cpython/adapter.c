#include <stdlib.h>

#include "common/self.h"
#include "cpython/walker.h"

static bool attach(void) {
  static st_python python;
  st_python_presence presence = st_python_find(st_target_self(), &python);
  if (presence == ST_PYTHON_READABLE && st_walk_every_thread(st_python_walker(&python), false))
    stacktick_note("Python: only native frames are shown, as its walker could not be added.");
  return presence != ST_PYTHON_ABSENT;
}

static bool open_target(stacktick_target *target, stacktick_walker *walker) {
  st_python *python = calloc(1, sizeof *python);
  if (!python || st_python_find(target, python) != ST_PYTHON_READABLE) {
    free(python);
    return false;
  }
  *walker = st_python_walker(python);
  return true;
}

static void close_target(stacktick_walker *walker) { free(walker->context); }

const stacktick_adapter st_cpython_adapter = {.name = "cpython",
                                              .attach = attach,
                                              .open = open_target,
                                              .close = close_target,
                                              .frames_on_heap = true};
