// The writer's inside, shared by its files. All of it is under `lock`.
#pragma once

#include <pthread.h>

#include "base/pool.h"
#include "core/macros.h"
#include "format/chunk.h"
#include "format/writer.h"

typedef struct st_written_thread {
  uint64_t previous_weights[2]; // of user and of system time
  bool counts;                  // towards the totals
} st_written_thread;

// All zeros until it is named.
typedef struct st_written_site {
  uint32_t unnamed_module;
  uint16_t frames, unnamed_frames;
  bool innermost_unnamed;
} st_written_site;

typedef struct st_written_stack {
  uint32_t caller, site;
  uint64_t samples;
} st_written_stack;

typedef struct st_written_note {
  uint32_t text, module;
} st_written_note;

struct st_writer {
  pthread_mutex_t lock;
  int fd;
  char *name;
  bool sources_given;
  stacktick_failure failure;

  st_bytes fields[ST_FIELD_COUNT]; // the next chunk
  size_t pending_size;
  st_previous previous;
  st_chunk_packer packer;

  st_pool strings, functions;
  st_map stacks_by_content, notes_by_content, files_seen;
  size_t process_count;
  ST_VECTOR(st_written_thread) threads;
  ST_VECTOR(st_written_site) sites;
  ST_VECTOR(st_written_stack) stacks;
  ST_VECTOR(st_written_note) notes;
  st_trust trust; // what can be counted as samples come
};

// Takes the lock, unless the writer has failed.
bool st_writer_enter(st_writer *writer);

// Writes a chunk if enough is pending, and gives up the lock.
void st_writer_leave(st_writer *writer);

// Fail the writer unless the condition holds, and return it.
bool st_writer_has_memory(st_writer *writer, bool condition);
bool st_writer_is_valid(st_writer *writer, bool condition, const char *argument);

// Returns the string's index. NULL is "", whose index is 0.
uint32_t st_writer_string(st_writer *writer, const char *string);

static inline void st_writer_put(st_writer *writer, st_field kind, uint64_t value) {
  st_bytes *field = &writer->fields[kind];
  if (ST_UNLIKELY(!ST_RESERVE(field, ST_VARINT_SIZE))) {
    st_writer_has_memory(writer, false);
    return;
  }
  uint8_t *at = field->items + field->count;
  size_t size = (size_t)(st_varint_store(at, value) - at);
  field->count += size;
  writer->pending_size += size;
}

static inline void st_writer_put_string(st_writer *writer, st_field kind, const char *string) {
  st_writer_put(writer, kind, st_writer_string(writer, string));
}
