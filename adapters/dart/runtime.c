#include "dart/runtime.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "dart/machine.h"

enum { OLDEST_WITH_LINES = 311, NEWEST_WITH_LINES = 312 };

bool st_dart_get(const st_dart *dart, stacktick_reader *reader, uintptr_t thread_pointer,
                 uintptr_t getter, uintptr_t *result) {
  if (!getter || !dart->callable)
    return st_dart_evaluate(reader, thread_pointer, getter, result);
  *result = ((uintptr_t(*)(void))getter)();
  return true;
}

// The first module is the program.
static int holds(struct dl_phdr_info *module, size_t size, void *address) {
  (void)size;
  for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
       part++)
    if (part->p_type == PT_LOAD &&
        (uintptr_t)address - module->dlpi_addr - part->p_vaddr < part->p_memsz)
      return 1;
  return -1;
}

static unsigned read_version(stacktick_reader *reader, uintptr_t address) {
  char text[12] = {0}, *rest;
  stacktick_read(reader, address, text, sizeof text - 1);
  unsigned long major = strtoul(text, &rest, 10);
  return *rest == '.' ? major * 100 + strtoul(rest + 1, NULL, 10) : 0;
}

bool st_dart_find(stacktick_target *target, bool inside, st_dart *dart) {
  dart->target = target;
  dart->current_group = target->find_symbol(target, "Dart_CurrentIsolateGroup");
  dart->current_isolate = target->find_symbol(target, "Dart_CurrentIsolate");
  dart->main_port = target->find_symbol(target, "Dart_GetMainPortId");
  // A library can be unloaded, and may allocate to reach its thread's data.
  dart->callable = inside && dl_iterate_phdr(holds, (void *)dart->current_group) == 1;
  dart->size_bit = 2;

  uintptr_t version, precompiled;
  if (!st_dart_get(dart, target->reader, 0, target->find_symbol(target, "Dart_VersionString"),
                   &version) ||
      !st_dart_get(dart, target->reader, 0,
                   target->find_symbol(target, "Dart_IsPrecompiledRuntime"), &precompiled) ||
      !(dart->version = read_version(target->reader, version))) {
    target->note(target, "Dart: its functions are unnamed, as the VM's version could not be read.");
    return false;
  }
  dart->precompiled = precompiled & 1;
  dart->has_lines = st_dart_machine_has_lines && dart->version >= OLDEST_WITH_LINES &&
                    dart->version <= NEWEST_WITH_LINES;
  if (!dart->has_lines) {
    char line[128];
    snprintf(
        line, sizeof line,
        "Dart %u.%u: lines and inlined calls are missing. They need Dart 3.%d to 3.%d on x86-64.",
        dart->version / 100, dart->version % 100, OLDEST_WITH_LINES % 100, NEWEST_WITH_LINES % 100);
    target->note(target, line);
  }
  return true;
}
