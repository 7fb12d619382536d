// The writer's life, and its output.
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/failure.h"
#include "format/writer_state.h"

enum { FULL_CHUNK_SIZE = 512 << 10 };

bool st_writer_has_memory(st_writer *writer, bool condition) {
  if (!condition && !writer->failure.code)
    st_fail_no_memory(&writer->failure);
  return condition;
}

bool st_writer_is_valid(st_writer *writer, bool condition, const char *argument) {
  if (!condition && !writer->failure.code)
    st_fail(&writer->failure, STACKTICK_INVALID, "cannot write %s: invalid %s", writer->name,
            argument);
  return condition;
}

static void write_chunk(st_writer *writer) {
  if (writer->failure.code ||
      !st_writer_has_memory(writer, st_chunk_pack(&writer->packer, writer->fields)))
    return;
  for (st_field kind = 0; kind < ST_FIELD_COUNT; kind++)
    writer->fields[kind].count = 0;
  writer->pending_size = 0;
  const st_bytes *packed = &writer->packer.packed;
  for (size_t done = 0; done < packed->count;) {
    ssize_t size =
        TEMP_FAILURE_RETRY(write(writer->fd, packed->items + done, packed->count - done));
    if (size < 0) {
      st_fail(&writer->failure, STACKTICK_IO, "cannot write %s: %s", writer->name, strerror(errno));
      return;
    }
    done += (size_t)size;
  }
}

bool st_writer_enter(st_writer *writer) {
  pthread_mutex_lock(&writer->lock);
  if (ST_LIKELY(!writer->failure.code))
    return true;
  pthread_mutex_unlock(&writer->lock);
  return false;
}

void st_writer_leave(st_writer *writer) {
  if (ST_UNLIKELY(writer->pending_size >= FULL_CHUNK_SIZE))
    write_chunk(writer);
  pthread_mutex_unlock(&writer->lock);
}

uint32_t st_writer_string(st_writer *writer, const char *string) {
  string = string ? string : "";
  size_t known = writer->strings.list.count, size = strnlen(string, ST_MAX_STRING_SIZE);
  uint32_t index = st_pool_intern(&writer->strings, string, size);
  if (index < known)
    return index;
  st_bytes *field = &writer->fields[ST_FIELD_STRINGS];
  if (!st_writer_has_memory(writer, index != ST_ABSENT && ST_RESERVE(field, size + 1)))
    return 0;
  memcpy(field->items + field->count, writer->strings.list.items[index].bytes, size + 1);
  field->count += size + 1;
  writer->pending_size += size + 1;
  return index;
}

static void destroy(st_writer *writer) {
  for (st_field kind = 0; kind < ST_FIELD_COUNT; kind++)
    ST_FREE(&writer->fields[kind]);
  st_chunk_packer_deinit(&writer->packer);
  st_pool_deinit(&writer->strings);
  st_pool_deinit(&writer->functions);
  st_map_deinit(&writer->stacks_by_content);
  st_map_deinit(&writer->notes_by_content);
  st_map_deinit(&writer->files_seen);
  ST_FREE(&writer->threads);
  ST_FREE(&writer->sites);
  ST_FREE(&writer->stacks);
  ST_FREE(&writer->notes);
  pthread_mutex_destroy(&writer->lock);
  free(writer->name);
  free(writer);
}

st_writer *st_writer_create(int fd, const char *name, const st_segment_header *header) {
  st_writer *writer = malloc(sizeof *writer);
  if (!writer)
    return NULL;
  *writer = (st_writer){.lock = PTHREAD_MUTEX_INITIALIZER,
                        .fd = fd,
                        .name = strdup(name),
                        .sources_given = header->sources_given,
                        .trust = {.interval_ns = header->interval_ns, .wall = header->wall}};
  st_writer_has_memory(writer, writer->name);
  st_writer_string(writer, "");
  st_writer_put_string(writer, ST_FIELD_HEADER, header->command);
  st_writer_put_string(writer, ST_FIELD_HEADER, header->host);
  st_writer_put_string(writer, ST_FIELD_HEADER, header->architecture);
  st_writer_put(writer, ST_FIELD_HEADER, header->start_unix_ns);
  st_writer_put(writer, ST_FIELD_HEADER, header->interval_ns);
  st_writer_put(writer, ST_FIELD_HEADER, header->wall | header->untimed << 1);
  st_writer_put_string(writer, ST_FIELD_HEADER, header->unit);
  // In a chunk of its own, so that the file opens however early the disk fills.
  write_chunk(writer);
  if (writer->failure.code != STACKTICK_NO_MEMORY)
    return writer;
  destroy(writer);
  return NULL;
}

static stacktick_error flush(st_writer *writer, const st_segment_totals *totals, bool last,
                             stacktick_failure *failure) {
  pthread_mutex_lock(&writer->lock);
  if (!writer->failure.code) {
    st_writer_put(writer, ST_FIELD_TOTALS, totals->duration_ns);
    st_writer_put(writer, ST_FIELD_TOTALS, totals->cpu_ns);
    for (size_t cause = 0; cause < STACKTICK_LOSS_COUNT; cause++)
      st_writer_put(writer, ST_FIELD_TOTALS, totals->lost[cause]);
    if (last)
      st_writer_put(writer, ST_FIELD_END, totals->cut_off);
    write_chunk(writer);
  }
  stacktick_error error = writer->failure.code;
  if (error && failure)
    *failure = writer->failure;
  pthread_mutex_unlock(&writer->lock);
  return error;
}

stacktick_error st_writer_flush(st_writer *writer, const st_segment_totals *totals,
                                stacktick_failure *failure) {
  return flush(writer, totals, false, failure);
}

stacktick_error st_writer_finish(st_writer *writer, const st_segment_totals *totals,
                                 stacktick_failure *failure) {
  stacktick_error error = flush(writer, totals, true, failure);
  destroy(writer);
  return error;
}
