// Loads each named build of unwind_plugin.c in turn under one name, many times, and walks through
// it. Prints what went wrong, if anything, and how often an address was reused.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../support/walking.h"

static stacktick_frame frames[32];
static stacktick_sample_info info;
static char known_path[64]; // of the module that the table's news puts at frames[1]
static st_mapping known;

static void walk(void) { info = walk_here((st_walk_request){0}, frames, 32); }

static bool note(void *address, const st_mapping *mapping, const char *path) {
  if ((uintptr_t)address >= mapping->start && (uintptr_t)address < mapping->end) {
    snprintf(known_path, sizeof known_path, "%s", path ? path : "gone");
    known = *mapping;
  }
  return true;
}

static void expect(bool holds, const char *what) {
  static uint64_t since;
  uint64_t generation = st_self_module_generation();
  st_self_each_module(since, note, (void *)stacktick_frame_address(frames[1]));
  since = generation;
  if (!holds || strcmp(known_path, what) != 0) {
    printf("expected %s, found %s; %zu frames, end %d\n", what, known_path, info.frame_count,
           info.end);
    exit(1);
  }
}

int main(int count, char **paths) {
  static const char name[] = "./plugin.so";
  size_t depth = walk_here((st_walk_request){0}, frames, 32).frame_count;
  int reused = 0, new_ids = 0;
  for (int round = 0; round < 5000; round++) {
    unlink(name);
    void *library = symlink(paths[1 + round % (count - 1)], name) ? NULL : dlopen(name, RTLD_NOW);
    if (!library)
      return 2;
    stacktick_frame before = frames[1];
    st_mapping previous = known;
    for (int again = 0; again < 2; again++) {
      ((void (*)(void (*)(void)))dlsym(library, "call_back"))(walk);
      expect(info.end == STACKTICK_END_ROOT && info.frame_count == depth + 2, name);
    }
    reused += frames[1] == before;
    new_ids += memcmp(previous.build_id, known.build_id, sizeof known.build_id) != 0;
    dlclose(library);
  }
  // As if a JIT compiler now had code where the library was.
  st_walk_request request = {.registers.pc = stacktick_frame_address(frames[1])};
  expect(walk_self(request, frames, 1).end == STACKTICK_END_NO_RULE, "gone");
  printf("%d %d\n", reused, new_ids);
  return 0;
}
