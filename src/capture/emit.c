#include "capture/emit.h"

#include <string.h>

enum { LONGEST_TEXT = 8191 };

static size_t text_size(const char *text) { return (text ? strnlen(text, LONGEST_TEXT) : 0) + 1; }

static char *put(char *at, const void *bytes, size_t size) {
  if (size)
    memcpy(at, bytes, size);
  return at + size;
}

// Stays before `end` even if another thread has changed the text since it was measured.
static char *put_text(char *at, const char *end, const char *text) {
  if (at == end)
    return at;
  size_t size = text_size(text), room = (size_t)(end - at);
  at = put(at, text, (size < room ? size : room) - 1);
  *at = '\0';
  return at + 1;
}

bool st_emit(const st_channel *channel, st_record_type type, const void *fixed, size_t size,
             const char *text, st_patience patience) {
  size_t total = size + (text ? text_size(text) : 0);
  char *record = st_ring_claim(channel, type, total, patience);
  if (!record)
    return false;
  put_text(put(record, fixed, size), record + total, text);
  st_ring_commit(record);
  return true;
}

bool st_emit_start(const st_channel *channel, const st_start_record *start, const char *program,
                   const char *command) {
  size_t total = sizeof *start + text_size(program) + text_size(command);
  char *record = st_ring_claim(channel, ST_RECORD_START, total, ST_NEVER_WAIT);
  if (!record)
    return false;
  char *end = record + total;
  put_text(put_text(put(record, start, sizeof *start), end, program), end, command);
  st_ring_commit(record);
  return true;
}

bool st_emit_thread_name(const st_channel *channel, int thread, const char *name, bool chosen) {
  st_name_record record = {thread, chosen};
  return st_emit(channel, ST_RECORD_THREAD_NAME, &record, sizeof record, name, ST_NEVER_WAIT);
}

bool st_emit_source_map(const st_channel *channel, const char *file, const char *piece,
                        bool first) {
  size_t total = 1 + text_size(file) + text_size(piece);
  char *record = st_ring_claim(channel, ST_RECORD_SOURCE_MAP, total, ST_NEVER_WAIT);
  if (!record)
    return false;
  *record = first;
  put_text(put_text(record + 1, record + total, file), record + total, piece);
  st_ring_commit(record);
  return true;
}

st_sample_record st_sample_of(const stacktick_sample_info *info, int thread, uint64_t time_ns,
                              uint64_t weight_ns) {
  return (st_sample_record){.time_ns = time_ns,
                            .weight_ns = weight_ns,
                            .thread = thread,
                            .vm = info->vm,
                            .state = (uint8_t)info->state,
                            .end = (uint8_t)info->end,
                            .flags = info->managed_skipped ? ST_SAMPLE_MANAGED_SKIPPED : 0};
}

bool st_emit_sample(const st_channel *channel, const st_sample_record *sample,
                    const stacktick_frame *frames, size_t count) {
  if (!channel->ring)
    return false;
  st_sample_record *record = st_ring_claim(channel, ST_RECORD_SAMPLE,
                                           sizeof *sample + count * sizeof *frames, ST_NEVER_WAIT);
  if (!record) {
    channel->ring->lost_samples++;
    return false;
  }
  *record = *sample;
  record->lost_events = channel->ring->lost_events;
  put((char *)(record + 1), frames, count * sizeof *frames);
  st_ring_commit(record);
  return true;
}

static size_t origin_size(const stacktick_origin *origin) {
  return text_size(origin->name) + text_size(origin->file);
}

static char *put_origin(char *at, const char *end, const stacktick_origin *origin) {
  return put_text(put_text(at, end, origin->name), end, origin->file);
}

bool st_emit_code(const st_channel *channel, const stacktick_code *code, uint32_t generation,
                  st_patience patience) {
  size_t positions = code->position_count, inlined = code->inlined_count;
  size_t tables = positions * sizeof(stacktick_position);
  for (size_t i = 0; i < inlined; i++)
    tables += sizeof(st_inlined_record) + origin_size(&code->inlined[i].origin);
  if (tables > channel->capacity / 5 * 2)
    tables = positions = inlined = 0;

  size_t total = sizeof(st_code_record) + origin_size(&code->origin) + tables;
  st_code_record *record = st_ring_claim(channel, ST_RECORD_CODE_ADDED, total, patience);
  if (!record)
    return false;
  *record = (st_code_record){code->start,       code->length,        code->since,
                             code->origin.line, code->origin.column, (uint32_t)positions,
                             (uint32_t)inlined, code->language,      code->tier,
                             generation};
  char *at = put((char *)(record + 1), code->positions, positions * sizeof(stacktick_position));
  for (size_t i = 0; i < inlined; i++) {
    const stacktick_inlined *call = &code->inlined[i];
    st_inlined_record fields = {call->origin.line, call->origin.column, call->caller,
                                call->call_line, call->call_column};
    at = put(at, &fields, sizeof fields);
  }
  const char *end = (char *)record + total;
  at = put_origin(at, end, &code->origin);
  for (size_t i = 0; i < inlined; i++)
    at = put_origin(at, end, &code->inlined[i].origin);
  st_ring_commit(record);
  return true;
}
