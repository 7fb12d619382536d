#include "common/self.h"

static bool refuse(stacktick_reader *reader, uintptr_t address, void *out, size_t size) {
  (void)reader, (void)address, (void)out, (void)size;
  return false;
}

static uintptr_t find_symbol(stacktick_target *target, const char *name) {
  (void)target;
  return (uintptr_t)stacktick_find_symbol(name);
}

static void note(stacktick_target *target, const char *line) {
  (void)target;
  stacktick_note(line);
}

stacktick_target *st_target_self(void) {
  // The first page is left out, so that an offset from a missing symbol is refused.
  static stacktick_reader reader = {.start = 4096, .end = UINTPTR_MAX, .read = refuse};
  static stacktick_target self = {.reader = &reader, .find_symbol = find_symbol, .note = note};
  return &self;
}

stacktick_error st_walk_every_thread(stacktick_walker walker, bool while_collecting) {
  stacktick_vm_options options = {.struct_size = sizeof options,
                                  .walker = walker,
                                  .walk_while_collecting = while_collecting,
                                  .walk_every_thread = true};
  stacktick_vm *vm;
  return stacktick_vm_create(&options, &vm);
}
