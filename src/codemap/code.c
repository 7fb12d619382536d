#include "codemap/code.h"

#include <stdlib.h>
#include <string.h>

#include "core/macros.h"

static bool split_texts(const char **texts, size_t count, const char *at, const char *end) {
  for (size_t i = 0; i < count; i++) {
    const char *stop = memchr(at, '\0', (size_t)(end - at));
    if (!stop)
      return false;
    texts[i] = at;
    at = stop + 1;
  }
  return true;
}

stacktick_error st_code_parse(const void *payload, size_t size, st_code **code) {
  st_code_record record;
  if (size < sizeof record)
    return STACKTICK_MALFORMED;
  memcpy(&record, payload, sizeof record);
  size_t body_size = size - sizeof record, text_count = 2 * (1 + (size_t)record.inlined_count);
  size_t positions_size = record.position_count * sizeof(stacktick_position);
  size_t tables_size = positions_size + record.inlined_count * sizeof(st_inlined_record);
  if (tables_size > body_size || !record.length || (record.start | record.length) >> 56 ||
      record.language >= STACKTICK_LANGUAGE_COUNT || record.tier >= STACKTICK_TIER_COUNT)
    return STACKTICK_MALFORMED;

  st_code *parsed = malloc(sizeof *parsed + text_count * sizeof(char *) + body_size);
  if (!parsed)
    return STACKTICK_NO_MEMORY;
  const char **texts = (const char **)(parsed + 1);
  char *body = memcpy(texts + text_count, (const char *)payload + sizeof record, body_size);
  *parsed = (st_code){1, record, (void *)body, (void *)(body + positions_size), texts};
  if (!split_texts(texts, text_count, body + tables_size, body + body_size)) {
    free(parsed);
    return STACKTICK_MALFORMED;
  }
  *code = parsed;
  return STACKTICK_OK;
}

void st_code_release(st_code *code) {
  if (--code->references)
    return;
  free(code->sites);
  free(code);
}

uint32_t st_code_position(const st_code *code, uint64_t offset) {
  uint32_t low = 0, high = code->record.position_count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (code->positions[middle].offset <= offset)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static st_place place_in(const st_code *code, const stacktick_position *at) {
  const st_inlined_record *call = at->inlined ? &code->inlined[at->inlined - 1] : NULL;
  const char *const *texts = &code->texts[2 * at->inlined];
  stacktick_function function = {.name = texts[0],
                                 .file = texts[1],
                                 .line = call ? call->line : code->record.line,
                                 .column = call ? call->column : code->record.column,
                                 .language = code->record.language};
  return (st_place){
      .function = function, .line = at->line, .column = at->column, .tier = code->record.tier};
}

size_t st_code_places(const st_code *code, uint32_t position,
                      st_place places[ST_MAX_INLINE_DEPTH]) {
  stacktick_position at = position ? code->positions[position - 1] : (stacktick_position){0};
  size_t count = 0;
  while (at.inlined && at.inlined <= code->record.inlined_count &&
         count < ST_MIN(code->record.inlined_count, ST_MAX_INLINE_DEPTH - 1)) {
    places[count++] = place_in(code, &at);
    const st_inlined_record *call = &code->inlined[at.inlined - 1];
    at = (stacktick_position){0, call->call_line, call->call_column, call->caller};
  }
  places[count++] = place_in(code, at.inlined ? &(stacktick_position){0} : &at);
  return count;
}
