#include "lines.h"

#include <string.h>

enum { LINE_SEPARATOR = 0x2028, PARAGRAPH_SEPARATOR = 0x2029 };

void st_v8_lines_clear(st_v8_lines *lines) {
  if (lines->scripts_used)
    memset(lines->scripts, 0, sizeof lines->scripts);
  lines->marks_used = lines->scripts_used = 0;
}

// Moves the mark over `count` characters, at most a stride, from `start`.
static bool scan(stacktick_reader *reader, const st_v8_characters *source, uint32_t start,
                 uint32_t count, st_v8_mark *mark) {
  union {
    uint8_t narrow[ST_V8_MARK_STRIDE + 1];
    uint16_t wide[ST_V8_MARK_STRIDE + 1];
  } text;
  // One more tells whether a carriage return at the end stands alone.
  uint32_t available = count + (start + count < source->length);
  if (!stacktick_read(reader, source->address + (uint64_t)start * source->width, &text,
                      available * source->width))
    return false;

  if (source->width == 1 && !memchr(text.narrow, '\r', count)) {
    const uint8_t *end = text.narrow + count;
    for (const uint8_t *at = text.narrow; (at = memchr(at, '\n', end - at));)
      *mark = (st_v8_mark){mark->line + 1, start + (++at - text.narrow)};
    return true;
  }
  if (source->width == 1)
    for (uint32_t i = available; i--;)
      text.wide[i] = text.narrow[i];
  for (uint32_t i = 0; i < count; i++) {
    uint16_t unit = text.wide[i];
    if (unit == '\n' || unit == LINE_SEPARATOR || unit == PARAGRAPH_SEPARATOR ||
        (unit == '\r' && (i + 1 == available || text.wide[i + 1] != '\n')))
      *mark = (st_v8_mark){mark->line + 1, start + i + 1};
  }
  return true;
}

static st_v8_marked_script *slot_for(st_v8_lines *lines, uint64_t key) {
  size_t slot = key % ST_V8_MARKED_SCRIPTS;
  while (lines->scripts[slot].count && lines->scripts[slot].key != key)
    slot = (slot + 1) % ST_V8_MARKED_SCRIPTS;
  return &lines->scripts[slot];
}

static st_v8_marked_script *script_for(st_v8_lines *lines, uint64_t key, uint32_t marks) {
  st_v8_marked_script *script = slot_for(lines, key);
  if (script->count)
    return script;
  if (marks > ST_V8_MARKS - lines->marks_used || lines->scripts_used > ST_V8_MARKED_SCRIPTS / 2) {
    st_v8_lines_clear(lines);
    script = slot_for(lines, key);
  }
  *script = (st_v8_marked_script){key, lines->marks_used, 1};
  lines->marks[script->first] = (st_v8_mark){0};
  lines->marks_used += marks;
  lines->scripts_used++;
  return script;
}

bool st_v8_lines_find(st_v8_lines *lines, stacktick_reader *reader, uint64_t key,
                      const st_v8_characters *source, uint32_t offset, st_v8_mark *mark) {
  uint32_t stride = offset / ST_V8_MARK_STRIDE, marks = source->length / ST_V8_MARK_STRIDE + 1;
  if (offset > source->length || marks > ST_V8_MARKS)
    return false;
  *mark = (st_v8_mark){0};
  if (stride) {
    st_v8_marked_script *script = script_for(lines, st_mix(key, source->length), marks);
    st_v8_mark *known = lines->marks + script->first;
    for (; script->count <= stride; script->count++) {
      known[script->count] = known[script->count - 1];
      if (!scan(reader, source, (script->count - 1) * ST_V8_MARK_STRIDE, ST_V8_MARK_STRIDE,
                &known[script->count]))
        return false;
    }
    *mark = known[stride];
  }
  return scan(reader, source, stride * ST_V8_MARK_STRIDE, offset % ST_V8_MARK_STRIDE, mark);
}
