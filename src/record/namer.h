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

// Returns once all of them have their names.
void st_namer_finish(st_namer *namer, st_writer *writer);
