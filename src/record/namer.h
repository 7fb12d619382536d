// A thread that names native sites while the program runs, so that little is left at its end.
// All calls come from one other thread.
#pragma once

#include "format/writer.h"
#include "symbolize/symbolize.h"

typedef struct st_namer st_namer;

// NULL if memory runs out.
st_namer *st_namer_create(void);
void st_namer_destroy(st_namer *namer);

// Returns false if memory runs out.
bool st_namer_add(st_namer *namer, st_binary *binary, uint64_t address, uint32_t site);

// Sets the thread to work on the sites added so far, unless it is busy.
void st_namer_kick(st_namer *namer, st_writer *writer);

// Has the thread name the sites added so far and call `then`, before it takes any later ones. Not
// for while it is still closing the last segment.
void st_namer_close(st_namer *namer, st_writer *writer, void (*then)(void *context), void *context);
bool st_namer_is_closing(const st_namer *namer);

// An idle thread touches no binary until it is given work.
bool st_namer_is_idle(st_namer *namer);

// Returns once all sites have their names.
void st_namer_finish(st_namer *namer, st_writer *writer);

// The CPU time that the thread has taken.
uint64_t st_namer_cpu_ns(const st_namer *namer);
