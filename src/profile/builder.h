// Builds a profile. Everything but samples is interned, so equal arguments give equal indexes.
// Strings are copied and made valid UTF-8; NULL stands for "".
//
// The first failure sticks, be it memory, a limit or an index that the builder did not give out.
// Later calls do nothing and return STACKTICK_NO_INDEX, and st_builder_finish() reports it. So
// callers need check nothing, though a long loop should stop once st_builder_failed().
#pragma once

#include "base/place.h"

typedef struct st_builder st_builder;

// One of the recordings that are merged into the profile. Zeros and NULL mean unknown.
typedef struct st_part {
  const char *command, *host, *architecture;
  uint64_t start_unix_ns, interval_ns, cpu_ns;
  uint64_t duration_ns; // is raised to the time of the last sample
  uint64_t lost[STACKTICK_LOSS_COUNT];
  bool wall, cut_off, untimed;
  const char *unit;
} st_part;

// NULL if memory runs out.
st_builder *st_builder_create(void);
void st_builder_destroy(st_builder *builder);
bool st_builder_failed(const st_builder *builder);

// Returns the profile's own copy of `size` bytes, up to a NUL; "" after a failure.
const char *st_builder_text(st_builder *builder, const char *bytes, size_t size);

uint32_t st_builder_function(st_builder *builder, const stacktick_function *function);

// A `file` of NULL is the function's own.
uint32_t st_builder_location(st_builder *builder, const stacktick_location *location);

// Both of those in one step. Returns a location.
uint32_t st_builder_place(st_builder *builder, const st_place *place);

// `caller` is STACKTICK_NO_INDEX for an outermost frame.
uint32_t st_builder_stack(st_builder *builder, uint32_t caller, uint32_t location);

// The stack to give as the caller of frames whose real callers are unknown.
uint32_t st_builder_cut_short(st_builder *builder);

// `birth` tells apart processes that are otherwise equal, and may be 0.
uint32_t st_builder_process(st_builder *builder, const stacktick_process *process, uint64_t birth);
uint32_t st_builder_thread(st_builder *builder, const stacktick_profile_thread *thread);

// Times count from the start of the sample's part, and need not rise.
void st_builder_sample(st_builder *builder, const stacktick_sample *sample);

void st_builder_note(st_builder *builder, const stacktick_profile_note *note);
void st_builder_source(st_builder *builder, const stacktick_source *source);

// Describes the recording that the samples since the previous such call came from. Call it after
// them. Parts are aligned by their start; mixing wall and CPU time is a failure.
void st_builder_end_part(st_builder *builder, const st_part *part);

// Frees the builder, whether or not it succeeds.
stacktick_error st_builder_finish(st_builder *builder, stacktick_profile **result,
                                  stacktick_failure *failure);
