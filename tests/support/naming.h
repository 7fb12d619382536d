// Builds libraries from tests/programs/names, loads them, and names addresses in this process.
#pragma once

#include "symbolize/symbolize.h"

typedef struct named_place {
  char name[256], module[64], file[256], function_file[256];
  uint32_t line, function_line, function_column, flags;
} named_place;

typedef struct named {
  named_place places[8];
  size_t count;
} named;

typedef struct probed {
  uintptr_t address;
  char name[64];
  uint32_t line, call_line;
} probed;

typedef struct library {
  void *handle;
  char path[256];
  st_mapping mapping;
  probed probes[16];
  size_t probe_count;
} library;

// cmocka fixtures: a test runs in a folder of its own, with $NAMES the folder of the sources.
int enter_scratch(void **state);
int leave_scratch(void **state);
#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

// Asserts that the shell command succeeds.
__attribute__((format(printf, 1, 2))) void shell(const char *format, ...);

// Skips the test unless the shell command succeeds.
void need(const char *command);

// Loads a library in the current folder and calls its probes.
void load_library(library *loaded, const char *name);

// Returns the loader's name for the image that holds `address`.
const char *find_mapping(uintptr_t address, st_mapping *mapping);

named name_address(st_binary *binary, uint64_t address);
