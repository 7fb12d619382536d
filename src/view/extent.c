#include "view/extent.h"

#include <string.h>

#include "core/macros.h"

enum { TAB_WIDTH = 8, MOST_HEADER_LINES = 8 };

typedef struct line {
  const char *start; // after the indentation
  size_t size, indent;
} line;

static line line_at(const st_source_text *text, uint32_t number) {
  const st_source_line *whole = &text->lines.items[number - 1];
  line result = {text->content.text + whole->start, whole->size};
  for (; result.size && (*result.start == ' ' || *result.start == '\t'); result.size--)
    result.indent += *result.start++ == '\t' ? TAB_WIDTH : 1;
  return result;
}

static bool begins_with(line text, const char *word) {
  return text.size >= strlen(word) && memcmp(text.start, word, strlen(word)) == 0;
}

// Lines that may stand at a function's own indentation without ending it.
static bool may_stand_out(line text) {
  if (!text.size || strchr("{)#/*", *text.start) || begins_with(text, "case "))
    return true;
  return text.start[text.size - 1] == ':' && !memchr(text.start, ' ', text.size);
}

static int braces_opened(line text) {
  int count = 0;
  for (size_t i = 0; i < text.size; i++)
    count += (text.start[i] == '{') - (text.start[i] == '}');
  return count;
}

// Whether a whole body stands on the line.
static bool opens_and_closes(line text) {
  return text.size && text.start[text.size - 1] == '}' && braces_opened(text) == 0;
}

static st_extent block_from(const st_source_text *text, uint32_t first) {
  st_extent block = {first, first};
  while (block.last < text->lines.count && begins_with(line_at(text, block.last), "@"))
    block.last++;
  size_t indent = line_at(text, block.last).indent;
  if (opens_and_closes(line_at(text, block.last)))
    return block;
  for (uint32_t number = block.last + 1; number <= text->lines.count; number++) {
    line next = line_at(text, number);
    bool closes = begins_with(next, "}") || (next.size == 3 && begins_with(next, "end")) ||
                  (begins_with(next, "{") && opens_and_closes(next));
    if (next.size && next.indent > indent)
      block.last = number;
    else if (closes && next.indent == indent)
      return (st_extent){first, number};
    else if (!may_stand_out(next))
      break;
  }
  return block;
}

static bool mentions(line text, const char *name) {
  const char *last_part = name + strlen(name);
  while (last_part > name && !strchr(".: ", last_part[-1]))
    last_part--;
  return *last_part && memmem(text.start, text.size, last_part, strlen(last_part));
}

// A JVM gives a method's first statement as its line.
static uint32_t header_above(const st_source_text *text, const stacktick_function *function) {
  size_t indent = line_at(text, function->line).indent;
  for (uint32_t back = 1; back < ST_MIN(function->line, MOST_HEADER_LINES); back++) {
    line above = line_at(text, function->line - back);
    if (above.size && above.indent < indent)
      return mentions(above, function->name) && memchr(above.start, '(', above.size)
                 ? function->line - back
                 : function->line;
  }
  return function->line;
}

st_extent st_find_extent(const st_source_text *text, const stacktick_function *function,
                         st_extent sampled) {
  if (!function->line || function->line > text->lines.count)
    return (st_extent){0};
  uint32_t first =
      function->language == STACKTICK_LANGUAGE_JAVA ? header_above(text, function) : function->line;
  st_extent block = block_from(text, first);
  bool holds_samples = sampled.first && sampled.first >= block.first && sampled.last <= block.last;
  return holds_samples || mentions(line_at(text, first), function->name) ? block : (st_extent){0};
}
