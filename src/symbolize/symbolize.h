// Names native addresses. One thread opens binaries, and is never kept waiting by the other, which
// names addresses in them. Files and paths are untrusted.
#pragma once

#include "base/map.h"
#include "base/place.h"
#include "core/module.h"

typedef struct st_symbolizer st_symbolizer;

// An ELF image, shared by every process that loads it. It lasts until it is swept away.
typedef struct st_binary st_binary;

// NULL if memory runs out.
st_symbolizer *st_symbolizer_create(void);
void st_symbolizer_destroy(st_symbolizer *symbolizer);

// Holds on to the file that `path` means to process `pid` right now, so that it can be deleted or
// replaced. A path of "" is the process's program.
void st_symbolizer_pin(st_symbolizer *symbolizer, int pid, const char *path);

// Finds what `pid`, which may have ended, has loaded at `mapping`. `path` is the loader's name for
// it. Never takes a file that is not that image: with no such file, its addresses stay unnamed.
// The mapping's build_id_size must be in range. NULL if memory runs out.
st_binary *st_symbolizer_open(st_symbolizer *symbolizer, int pid, const st_mapping *mapping,
                              const char *path);

// The running kernel, whose addresses need no bias. NULL if memory runs out.
st_binary *st_symbolizer_kernel(st_symbolizer *symbolizer);

// Frees the binaries that have been neither opened nor kept since the sweep before last, and the
// pins of processes whose ids are not keys of `living`. Nothing may be naming meanwhile.
void st_symbolizer_sweep(st_symbolizer *symbolizer, const st_map *living);
void st_binary_keep(st_binary *binary);

// What it is handed lasts until the call returns.
typedef struct st_name_sink {
  // Called once for each address, with its index and at least one place.
  void (*name)(struct st_name_sink *sink, size_t index, const st_place *places, size_t count);
} st_name_sink;

// `addresses` are the file's own, in rising order, with return addresses already moved back into
// their call. Later calls reuse what earlier ones parsed.
void st_binary_name(st_binary *binary, const uint64_t *addresses, size_t count, st_name_sink *sink);

// One line on why this binary leaves functions unnamed and what to do about it, or NULL. For the
// thread that names.
const char *st_binary_advice(st_binary *binary);
