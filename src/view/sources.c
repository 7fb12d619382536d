#include "view/sources.h"

#include <string.h>

#include "base/table.h"
#include "core/macros.h"
#include "profile/utf8.h"

// A longer line is likely to be minified, and so to hold other functions.
enum { LONGEST_LINE = 240 };

typedef struct sampled_line {
  uint32_t file, function, line;
  const char *name; // the profile's string for the file
} sampled_line;

typedef ST_VECTOR(sampled_line) sampled_lines;

uint32_t st_page_file(st_page_sources *sources, const char *name) {
  return st_pool_intern(&sources->files, name, strlen(name));
}

static int by_place(const void *first, const void *second) {
  const sampled_line *a = first, *b = second;
  uint64_t left = st_pair(a->file, a->function), right = st_pair(b->file, b->function);
  return (left > right) - (left < right);
}

static bool list_sampled_lines(st_page_sources *sources, sampled_lines *lines) {
  const stacktick_profile *profile = sources->finder.profile;
  bool *stacks = st_table(profile->stack_count + profile->location_count, sizeof *stacks);
  if (!stacks)
    return false;
  bool *locations = stacks + profile->stack_count, listed = true;
  for (size_t i = 0; i < profile->sample_count; i++)
    stacks[profile->samples[i].stack] = true;
  for (size_t i = profile->stack_count; i--;) {
    locations[profile->stacks[i].location] |= stacks[i];
    if (stacks[i] && profile->stacks[i].caller != STACKTICK_NO_INDEX)
      stacks[profile->stacks[i].caller] = true;
  }
  for (size_t i = 0; listed && i < profile->location_count; i++) {
    const stacktick_location *location = &profile->locations[i];
    sampled_line line = {st_page_file(sources, location->file), location->function, location->line,
                         location->file};
    listed = line.file != ST_ABSENT && (!locations[i] || !*line.name || ST_PUSH(lines, line));
  }
  free(stacks);
  if (lines->items)
    qsort(lines->items, lines->count, sizeof *lines->items, by_place);
  return listed;
}

// A profile from elsewhere can name any file of the user's, and the page may be passed on.
static bool looks_like_source(const char *path) {
  static const char *const suffixes[] = {"c",  "cc",  "cpp", "cxx", "h",    "hh",   "hpp",  "go",
                                         "rs", "js",  "mjs", "cjs", "jsx",  "ts",   "tsx",  "py",
                                         "kt", "lua", "rb",  "zig", "java", "dart", "scala"};
  const char *dot = strrchr(path, '.');
  for (size_t i = 0; dot && i < ST_COUNT(suffixes); i++)
    if (strcmp(dot + 1, suffixes[i]) == 0)
      return true;
  return false;
}

// Marks the lines of one function, whose rows begin at `row`. Returns where the next one's begin.
static const sampled_line *mark_function(st_page_sources *sources, const st_source_text *text,
                                         const sampled_line *row, const sampled_line *end,
                                         bool *wanted) {
  uint32_t index = row->function;
  const stacktick_function *function = &sources->finder.profile->functions[index];
  bool own_file = row->name == function->file;
  st_extent sampled = {0};
  for (; row < end && row->function == index; row++) {
    if (!row->line || row->line > text->lines.count)
      continue;
    wanted[row->line] = true;
    sampled.first = sampled.first ? ST_MIN(sampled.first, row->line) : row->line;
    sampled.last = ST_MAX(sampled.last, row->line);
  }
  if (own_file) {
    st_extent extent = sources->extents[index] = st_find_extent(text, function, sampled);
    memset(wanted + extent.first, true, extent.last - extent.first + 1);
  }
  return row;
}

static void put_line(st_output *out, const st_source_text *text, const st_source_line *line) {
  char clean[3 * LONGEST_LINE + 8], *to = clean;
  const char *at = text->content.text + line->start, *end = at + line->size;
  for (const char *limit = at + ST_MIN(line->size, LONGEST_LINE); at < limit;) {
    const char *start = at;
    uint32_t character = st_utf8_next(&at, end);
    if (character == ST_REPLACEMENT_CHARACTER || (st_is_control(character) && character != '\t'))
      to = stpcpy(to, ST_REPLACEMENT_TEXT);
    else
      to = mempcpy(to, start, at - start);
  }
  if (at < end)
    to = stpcpy(to, "...");
  st_put_json_string(out, clean, to - clean);
}

static bool put_lines(st_output *out, st_page_sources *sources, const st_source_text *text,
                      const sampled_line *row, const sampled_line *end) {
  bool *wanted = st_table(text->lines.count, sizeof *wanted);
  if (!wanted)
    return false;
  while (row < end)
    row = mark_function(sources, text, row, end, wanted);
  size_t written = 0;
  for (size_t number = 1; number <= text->lines.count; number++) {
    if (!wanted[number])
      continue;
    st_json_comma(out, written++);
    st_json(out, "'%zu':", number);
    put_line(out, text, &text->lines.items[number - 1]);
  }
  sources->embedded_count += written > 0;
  free(wanted);
  return true;
}

static bool put_file(st_output *out, st_page_sources *sources, const char *name,
                     const sampled_line *row, const sampled_line *end) {
  const char *problem = sources->left_out ? "was left out of this page" : "";
  bool written = true;
  st_json(out, "\n{'name':%s,'lines':{", name);
  if (row < end && !sources->left_out) {
    const st_source_text *text = st_source_find(&sources->finder, row->name);
    if (!text)
      return false;
    problem = st_source_problem(text->state);
    if (text->state == ST_SOURCE_VERIFIED ||
        (st_source_fits(text) && looks_like_source(text->path)))
      written = put_lines(out, sources, text, row, end);
  }
  st_json(out, "},'problem':%s}", problem);
  return written;
}

bool st_put_page_sources(st_output *out, st_page_sources *sources) {
  sampled_lines lines = {0};
  sources->extents = st_table(sources->finder.profile->function_count, sizeof *sources->extents);
  bool written = sources->extents && ST_RESERVE(&lines, 1) && list_sampled_lines(sources, &lines);
  st_json(out, "'files':[");
  for (size_t file = 0, end = 0; written && file < sources->files.list.count; file++) {
    size_t start = end;
    while (end < lines.count && lines.items[end].file == file)
      end++;
    st_json_comma(out, file);
    written = put_file(out, sources, sources->files.list.items[file].bytes, lines.items + start,
                       lines.items + end);
  }
  st_put_char(out, ']');
  ST_FREE(&lines);
  return written;
}

void st_page_sources_deinit(st_page_sources *sources) {
  st_source_finder_deinit(&sources->finder);
  st_pool_deinit(&sources->files);
  free(sources->extents);
}
