// Notes, and the summary's counts.
#include <string.h>

#include "format/writer_state.h"

void st_writer_advice(st_writer *writer, const char *module, const char *line) {
  if (!st_writer_enter(writer))
    return;
  st_written_note note;
  note.text = st_writer_string(writer, line);
  note.module = st_writer_string(writer, module);
  uint32_t next = (uint32_t)writer->notes.count;
  uint32_t index = st_map_intern(&writer->notes_by_content, st_pair(note.text, note.module), next);
  if (index >= next &&
      st_writer_has_memory(writer, index == next && ST_PUSH(&writer->notes, note))) {
    st_writer_put(writer, ST_FIELD_NOTES, note.text);
    st_writer_put(writer, ST_FIELD_NOTES, note.module);
  }
  st_writer_leave(writer);
}

void st_writer_note(st_writer *writer, const char *line) { st_writer_advice(writer, NULL, line); }

static void count_frames(const st_writer *writer, uint64_t *callee_samples, st_unnamed *by_module,
                         st_trust *trust) {
  static const st_written_site unknown = {
      .frames = 1, .unnamed_frames = 1, .innermost_unnamed = true};
  for (size_t i = writer->stacks.count; i--;) {
    const st_written_stack *stack = &writer->stacks.items[i];
    uint64_t samples = stack->samples + callee_samples[i];
    if (stack->caller != STACKTICK_NO_INDEX)
      callee_samples[stack->caller] += samples;
    bool named = stack->site < writer->sites.count && writer->sites.items[stack->site].frames;
    const st_written_site *site = named ? &writer->sites.items[stack->site] : &unknown;
    trust->frames += samples * site->frames;
    trust->unnamed_frames += samples * site->unnamed_frames;
    by_module[site->unnamed_module].frames += samples * site->unnamed_frames;
    by_module[site->unnamed_module].innermost_frames +=
        site->innermost_unnamed ? stack->samples : 0;
  }
}

void st_writer_trust(st_writer *writer, const st_segment_totals *totals, st_trust *trust) {
  pthread_mutex_lock(&writer->lock);
  *trust = writer->trust;
  trust->duration_ns = totals->duration_ns;
  trust->cpu_ns = totals->cpu_ns;
  trust->cut_off = writer->failure.code != STACKTICK_OK;
  memcpy(trust->lost, totals->lost, sizeof trust->lost);

  const st_pool_item *strings = writer->strings.list.items;
  uint64_t *callee_samples = calloc(writer->stacks.count + 1, sizeof *callee_samples);
  st_unnamed *by_module = calloc(writer->strings.list.count, sizeof *by_module);
  if (callee_samples && by_module) {
    count_frames(writer, callee_samples, by_module, trust);
    for (size_t i = 0; i < writer->notes.count; i++) {
      st_written_note note = writer->notes.items[i];
      st_trust_note(trust, strings[note.text].bytes, note.module ? &by_module[note.module] : NULL);
    }
  } else {
    st_trust_note(trust, "Memory ran out, so the share of named frames is unknown.", NULL);
  }
  free(callee_samples);
  free(by_module);
  pthread_mutex_unlock(&writer->lock);
}
