// Names one process's generated code from the perf map or jitdump file that its runtime writes.
// Runtimes buffer these files, so an address gets a site at once and a name later. For one thread.
#pragma once

#include "symbolize/symbolize.h"

typedef struct st_jit st_jit;

// `started_ns` is the stacktick_now() at which the process began its program, or 0 if it was
// running already. NULL if memory runs out.
st_jit *st_jit_create(int pid, uint64_t started_ns);
void st_jit_destroy(st_jit *jit);

// For an address that nothing else names: where the caller keeps the site for the code that was
// there at that time. It holds ST_ABSENT at first, and moves at the next call. NULL if memory runs
// out.
uint32_t *st_jit_site(st_jit *jit, uint64_t address, uint64_t time_ns);

// Whether a file has been found, so that the code at an address can change at any time.
bool st_jit_has_files(const st_jit *jit);

// Later samples at this address start new sites. Its earlier sites are still named.
void st_jit_retire_sites(st_jit *jit, uint64_t address);

// Drops all sites, but keeps what the files said.
void st_jit_clear_sites(st_jit *jit);

// Says that no sample is to come from before `time_ns`. Only for a time when it has no sites.
void st_jit_forget_before(st_jit *jit, uint64_t time_ns);

// Gives `sink` each site whose name is new or has changed, with the site as its index. `ended` says
// that the process has.
void st_jit_name_sites(st_jit *jit, bool ended, st_name_sink *sink);
