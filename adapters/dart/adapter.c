#include <stdio.h>
#include <stdlib.h>

#include "dart/machine.h"
#include "dart/walker.h"

enum { OLDEST_WITH_LINES = 311, NEWEST_WITH_LINES = 312 };

static unsigned parse_version(const char *text) {
  char *rest;
  unsigned long major = strtoul(text, &rest, 10);
  return major * 100 + (*rest == '.' ? strtoul(rest + 1, NULL, 10) : 0);
}

static bool attach(void) {
  static st_dart dart;
  const char *(*version_string)(void) = stacktick_find_symbol("Dart_VersionString");
  if (!version_string)
    return false;
  bool (*is_precompiled)(void) = stacktick_find_symbol("Dart_IsPrecompiledRuntime");
  dart.current_group = stacktick_find_symbol("Dart_CurrentIsolateGroup");
  dart.current_isolate = stacktick_find_symbol("Dart_CurrentIsolate");
  dart.main_port = stacktick_find_symbol("Dart_GetMainPortId");
  dart.version = parse_version(version_string());
  dart.precompiled = is_precompiled && is_precompiled();
  dart.has_lines = st_dart_machine_has_lines && dart.version >= OLDEST_WITH_LINES &&
                   dart.version <= NEWEST_WITH_LINES;
  dart.size_bit = 2;

  stacktick_vm_options options = {
      .struct_size = sizeof options, .walker = st_dart_walker(&dart), .walk_every_thread = true};
  stacktick_vm *vm;
  bool walking = is_precompiled && dart.current_group && dart.current_isolate && dart.main_port &&
                 stacktick_vm_create(&options, &vm) == STACKTICK_OK;
  if (!walking || !dart.has_lines) {
    char line[200];
    snprintf(
        line, sizeof line, "Dart %u.%u: %s are missing. They need Dart 3.%d to 3.%d on x86-64.",
        dart.version / 100, dart.version % 100, walking ? "lines and inlined calls" : "Dart frames",
        OLDEST_WITH_LINES % 100, NEWEST_WITH_LINES % 100);
    stacktick_note(line);
  }
  return true;
}

const stacktick_adapter st_dart_adapter = {.name = "dart", .attach = attach};
