// Writes records to a ring. Each call returns false if its record did not fit.
#pragma once

#include "core/records.h"
#include "core/ring.h"

// `fixed` is the record's struct, and `text` follows it unless NULL.
bool st_emit(const st_channel *channel, st_record_type type, const void *fixed, size_t size,
             const char *text, st_patience patience);

bool st_emit_start(const st_channel *channel, const st_start_record *start, const char *program,
                   const char *command);

bool st_emit_thread_name(const st_channel *channel, int thread, const char *name, bool chosen);

bool st_emit_source_map(const st_channel *channel, const char *file, const char *piece, bool first);

// Counts the sample as lost if it does not fit.
bool st_emit_sample(const st_channel *channel, const st_sample_record *sample,
                    const stacktick_frame *frames, size_t count);

// A sample of the stack that `info` describes.
st_sample_record st_sample_of(const stacktick_sample_info *info, int thread, uint64_t time_ns,
                              uint64_t weight_ns);

// Tables too large for the ring are left out.
bool st_emit_code(const st_channel *channel, const stacktick_code *code, uint32_t generation,
                  st_patience patience);
