#include "record/process.h"

#include <string.h>

#include "core/macros.h"
#include "record/layout.h"
#include "record/samples.h"
#include "record/unknown_sites.h"

// A child that has not shown up this long after its fork never will.
#define FORK_COPY_LIFE_NS (10 * ST_SECOND)
enum { TEXT_SIZE = 8192 };

st_process *st_process_create(st_recording *recording, int pid, const st_channel *channel) {
  st_process *process = malloc(sizeof *process);
  if (!st_recording_got(recording, process && ST_PUSH(&recording->processes, process))) {
    free(process);
    return NULL;
  }
  *process = (st_process){
      .recording = recording, .reader.channel = *channel, .pid = pid, .index = STACKTICK_NO_INDEX};
  return process;
}

void st_process_destroy(st_process *process) {
  st_recording *recording = process->recording;
  size_t at = 0;
  while (recording->processes.items[at] != process)
    at++;
  recording->processes.items[at] = recording->processes.items[--recording->processes.count];
  st_samples_deinit(process);
  st_unknown_sites_name_from_files(process, true);
  st_unknown_sites_clear(process);
  st_jit_destroy(process->jit);
  st_map_deinit(&process->file_times);
  st_range_tree_clear(&process->modules, free);
  st_code_map_clear(&process->code);
  free(process->found_sites);
  free(process->program);
  free(process->command);
  free(process);
}

void st_process_end_segment(st_process *process) {
  process->index = STACKTICK_NO_INDEX;
  for (size_t i = 0; i < process->threads.count; i++)
    process->threads.items[i].index = STACKTICK_NO_INDEX;
  st_unknown_sites_clear(process);
  if (!process->jit)
    return;
  st_jit_clear_sites(process->jit);
  st_jit_forget_before(process->jit, process->recording->segment.start_ns);
}

const char *st_process_name(const st_process *process) {
  const char *program = process->program ? process->program : "", *slash = strrchr(program, '/');
  return slash ? slash + 1 : program;
}

// What is left of a record. Everything is copied out of it before it is looked at.
typedef struct cursor {
  const char *at;
  size_t left;
} cursor;

static bool take(cursor *record, void *out, size_t size) {
  if (size > record->left)
    return false;
  memcpy(out, record->at, size);
  *record = (cursor){record->at + size, record->left - size};
  return true;
}

static bool take_text(cursor *record, char text[TEXT_SIZE]) {
  size_t length = strnlen(record->at, ST_MIN(record->left, TEXT_SIZE - 1));
  bool whole = take(record, text, length + 1);
  text[length] = '\0';
  return whole;
}

static void keep_copy_for_child(st_process *process, uint64_t key) {
  st_recording *recording = process->recording;
  size_t kept = 0;
  for (size_t i = 0; i < recording->fork_copies.count; i++) {
    st_fork_copy *old = &recording->fork_copies.items[i];
    if (key - old->key + FORK_COPY_LIFE_NS > 2 * FORK_COPY_LIFE_NS)
      st_code_map_clear(&old->code);
    else
      recording->fork_copies.items[kept++] = *old;
  }
  recording->fork_copies.count = kept;
  st_fork_copy copy = {key};
  if (process->code.tree.root &&
      !st_recording_got(recording, st_code_map_copy(&copy.code, &process->code) &&
                                       ST_PUSH(&recording->fork_copies, copy)))
    st_code_map_clear(&copy.code);
}

static void inherit_code(st_process *child, const st_start_record *start) {
  st_recording *recording = child->recording;
  for (size_t i = 0; i < recording->processes.count; i++)
    if (recording->processes.items[i]->pid == start->parent)
      st_process_read(recording->processes.items[i], false);
  for (size_t i = 0; i < recording->fork_copies.count; i++) {
    st_fork_copy *copy = &recording->fork_copies.items[i];
    if (copy->key != start->fork_key)
      continue;
    st_code_map_clear(&child->code);
    child->code = copy->code;
    *copy = recording->fork_copies.items[--recording->fork_copies.count];
    return;
  }
}

static bool take_start(st_process *process, cursor *record) {
  st_recording *recording = process->recording;
  st_start_record start;
  char text[TEXT_SIZE];
  if (process->start_ns || !take(record, &start, sizeof start) || !take_text(record, text))
    return false;
  process->start_ns = start.time_ns | 1;
  if (!process->jit)
    st_recording_got(recording, (process->jit = st_jit_create(process->pid, process->start_ns)));
  st_recording_got(recording, (process->program = strdup(text)));
  take_text(record, text);
  st_recording_got(recording, (process->command = strdup(text)));
  for (size_t i = 0; i < recording->processes.count; i++) {
    st_process *other = recording->processes.items[i];
    if (other == process || other->pid != process->pid || !other->start_ns)
      continue;
    st_process *earlier = other->start_ns < process->start_ns ? other : process;
    earlier->replaced = true;
    earlier->replaced_ns = ST_MAX(other->start_ns, process->start_ns);
  }
  if (start.fork_key)
    inherit_code(process, &start);
  return true;
}

static bool take_with_text(st_process *process, st_record_type type, cursor *record) {
  st_recording *recording = process->recording;
  union {
    st_mapping mapping;
    st_name_record name;
  } fixed;
  size_t size = type == ST_RECORD_MODULE        ? sizeof fixed.mapping
                : type == ST_RECORD_THREAD_NAME ? sizeof fixed.name
                                                : 0;
  char text[TEXT_SIZE];
  if (!take(record, &fixed, size) || !take_text(record, text))
    return false;
  if (type == ST_RECORD_MODULE)
    return st_layout_load_module(process, &fixed.mapping, text);
  if (type == ST_RECORD_THREAD_NAME)
    st_samples_name_thread(process, fixed.name.thread, text, fixed.name.chosen);
  else if (type == ST_RECORD_PIN)
    st_symbolizer_pin(recording->symbolizer, process->pid, text);
  else
    st_writer_note(recording->segment.writer, text);
  return true;
}

static bool take_source_map(st_process *process, cursor *record) {
  uint8_t first;
  char file[TEXT_SIZE], piece[TEXT_SIZE];
  if (!take(record, &first, sizeof first) || !take_text(record, file) || !take_text(record, piece))
    return false;
  st_source_maps_add(&process->recording->source_maps, process->pid, file, piece, first);
  return true;
}

// Returns false if the record makes no sense.
static bool take_record(st_process *process, st_record_type type, cursor *record) {
  st_recording *recording = process->recording;
  union {
    int32_t id;
    uint64_t word;
    st_mapping mapping;
    st_move_record move;
    st_sample_record sample;
    st_running_record running;
  } fixed;
#define TAKE(member) take(record, &fixed.member, sizeof fixed.member)
  switch (type) {
  case ST_RECORD_SAMPLE:
    return TAKE(sample) && st_samples_add(process, &fixed.sample, (const void *)record->at,
                                          record->left / sizeof(stacktick_frame));
  case ST_RECORD_RUNNING:
    return TAKE(running) && st_samples_add_running(process, &fixed.running);
  case ST_RECORD_START:
    return take_start(process, record);
  case ST_RECORD_FORK:
    return TAKE(word) && (keep_copy_for_child(process, fixed.word), true);
  case ST_RECORD_UNSAMPLED:
    if (TAKE(id) && recording->on_unsampled)
      recording->on_unsampled(recording->context, fixed.id);
    return true;
  case ST_RECORD_PIN:
  case ST_RECORD_MODULE:
  case ST_RECORD_THREAD_NAME:
  case ST_RECORD_NOTE:
    return take_with_text(process, type, record);
  case ST_RECORD_SOURCE_MAP:
    return take_source_map(process, record);
  case ST_RECORD_MODULE_GONE:
    return TAKE(mapping) && st_layout_load_module(process, &fixed.mapping, NULL);
  case ST_RECORD_THREAD_START:
    return TAKE(id) && (st_samples_start_thread(process, fixed.id), true);
  case ST_RECORD_THREAD_END:
    return TAKE(id) && (st_samples_end_thread(process, fixed.id), true);
  case ST_RECORD_CODE_ADDED:
    return st_layout_add_code(process, record->at, record->left);
  case ST_RECORD_CODE_MOVED:
    return TAKE(move) && st_layout_move_code(process, fixed.move.from, fixed.move.to);
  case ST_RECORD_CODE_REMOVED:
    return TAKE(word) && (st_layout_remove_code(process, fixed.word), true);
  default:
    return false;
  }
#undef TAKE
}

static void handle_record(void *context, uint16_t type, const void *payload, size_t size) {
  st_process *process = context;
  process->reader.damaged += !take_record(process, type, &(cursor){payload, size});
}

static uint32_t growth(uint32_t *seen, uint32_t now) {
  uint32_t grown = now - *seen;
  *seen = now;
  return grown;
}

void st_process_read(st_process *process, bool writers_gone) {
  if (process->reading)
    return;
  process->reading = true;
  st_ring_read(&process->reader, writers_gone, handle_record, process);
  process->reading = false;
  const st_ring *ring = process->reader.channel.ring;
  uint64_t *lost = process->recording->segment.totals.lost;
  lost[STACKTICK_LOST_RING_FULL] += growth(&process->lost_samples, ring->lost_samples);
  lost[STACKTICK_LOST_CODE_EVENTS] += growth(&process->lost_events, ring->lost_events);
  lost[STACKTICK_LOST_UNFINISHED] += process->reader.damaged;
  process->reader.damaged = 0;
}
