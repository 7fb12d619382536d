#include "view/page.h"

#include <string.h>

#include "base/failure.h"
#include "base/table.h"
#include "core/macros.h"
#include "export/category.h"
#include "profile/names.h"
#include "view/sources.h"

extern const char st_viewer_page[];
static const char PLACEHOLDER[] = "{{profile}}";

// In a comparison, each table has the first profile's rows and then the second's.
typedef struct side {
  const stacktick_profile *profile;
  uint32_t first_location, first_stack, first_thread;
  uint8_t *languages; // by stack
} side;

// A function of the page. In a comparison that is a match, shown as in the second profile if it
// can.
typedef struct shown_function {
  const stacktick_function *function;
  uint32_t index; // in the second profile, or STACKTICK_NO_INDEX
} shown_function;

typedef struct writer {
  const st_page *page;
  side sides[ST_SIDES];
  shown_function *functions;
  size_t function_count;
  st_page_sources sources;
  bool failed;
  st_output out;
} writer;

// `write` runs for each `row`, at index `i`, of the table `rows` of the `profile` of each side `s`.
#define FOR_EACH_ROW(w, rows, count, write)                                                        \
  for (size_t s = 0; s < ST_SIDES; s++) {                                                          \
    const stacktick_profile *profile = (w)->sides[s].profile;                                      \
    for (size_t i = 0; i < profile->count; i++) {                                                  \
      __attribute__((unused)) __typeof__(profile->rows) row = &profile->rows[i];                   \
      write;                                                                                       \
    }                                                                                              \
  }

#define COLUMN(w, name, rows, count, write)                                                        \
  do {                                                                                             \
    size_t written = 0;                                                                            \
    st_json(&(w)->out, "\n%s:[", name);                                                            \
    FOR_EACH_ROW(w, rows, count, (st_json_comma(&(w)->out, written++), write));                    \
    st_put_char(&(w)->out, ']');                                                                   \
  } while (0)

static uint32_t function_in_page(const writer *w, size_t s, uint32_t function) {
  return w->page->diff ? w->page->diff->matching.match_of_function[s][function] : function;
}

static uint32_t file_in_page(writer *w, const char *name) {
  uint32_t index = st_page_file(&w->sources, name);
  w->failed |= index == ST_ABSENT;
  return index;
}

static void put_flag(st_output *out, const char *name, bool value) {
  st_json(out, value ? ",%s:true" : ",%s:false", name);
}

static void put_function(writer *w, size_t index) {
  const stacktick_function *function = w->functions[index].function;
  st_json(&w->out, "\n{'name':%s,'module':%s,'file':%u,'line':%u,'category':%u", function->name,
          function->module, file_in_page(w, function->file), function->line, function->language);
  if (w->page->diff)
    put_flag(&w->out, "changed", st_is_significant(&w->page->diff->functions[index]));
  st_put_char(&w->out, '}');
}

static void put_location(writer *w, size_t s, const stacktick_location *location) {
  st_json(&w->out, "{'func':%u,'file':%u,'line':%u,'how':%s}",
          function_in_page(w, s, location->function), file_in_page(w, location->file),
          location->line,
          location->inlined ? "inlined"
          : location->tier  ? st_tier_names[location->tier]
                            : "");
}

static void put_thread(writer *w, size_t s, const stacktick_profile_thread *thread) {
  const stacktick_process *process = &w->sides[s].profile->processes[thread->process];
  st_json(&w->out, "{'name':%s,'id':%d,'process':%s,'pid':%d", thread->name, thread->id,
          process->name, process->pid);
  put_flag(&w->out, "before", s == ST_BEFORE);
  st_put_char(&w->out, '}');
}

// As viewer/packed.js reads it. No digit means anything to HTML.
static void put_packed(st_output *out, uint64_t number) {
  enum { DIGIT_BITS = 5, BASE = 1 << DIGIT_BITS, LAST_ZERO = '?', OTHER_ZERO = LAST_ZERO + BASE };
  for (int shift = (63 - __builtin_clzll(number | 1)) / DIGIT_BITS * DIGIT_BITS; shift;
       shift -= DIGIT_BITS)
    st_put_char(out, (char)(OTHER_ZERO + (number >> shift) % BASE));
  st_put_char(out, (char)(LAST_ZERO + number % BASE));
}

#define PACKED_COLUMN(w, name, rows, count, number)                                                \
  do {                                                                                             \
    st_put_text(&(w)->out, "\n<script type=\"text/plain\" id=\"column-" name "\">");               \
    FOR_EACH_ROW(w, rows, count, put_packed(&(w)->out, number));                                   \
    st_put_text(&(w)->out, "</script>");                                                           \
  } while (0)

static bool is_timed(const writer *w) { return !w->page->profile->untimed && !w->page->diff; }

static uint64_t step_us(const stacktick_profile *profile, size_t sample) {
  return profile->samples[sample].time_ns / ST_MICROSECOND -
         (sample ? profile->samples[sample - 1].time_ns / ST_MICROSECOND : 0);
}

static void put_columns(writer *w) {
  PACKED_COLUMN(w, "back", stacks, stack_count,
                row->caller == STACKTICK_NO_INDEX ? 0 : i - row->caller);
  PACKED_COLUMN(w, "location", stacks, stack_count, w->sides[s].first_location + row->location);
  PACKED_COLUMN(w, "step", samples, sample_count, is_timed(w) ? step_us(profile, i) : 0);
  PACKED_COLUMN(w, "weight", samples, sample_count, row->weight_ns);
  PACKED_COLUMN(w, "stack", samples, sample_count, w->sides[s].first_stack + row->stack);
  PACKED_COLUMN(w, "thread", samples, sample_count, w->sides[s].first_thread + row->thread);
  PACKED_COLUMN(w, "category", samples, sample_count,
                st_category_at(profile, w->sides[s].languages, i));
}

static void put_tables(writer *w) {
  st_output *out = &w->out;
  st_json(out, "'functions':");
  ST_JSON_ARRAY(out, i, w->function_count, put_function(w, i));
  st_put_char(out, ',');
  COLUMN(w, "locations", locations, location_count, put_location(w, s, row));
  st_put_char(out, ',');
  COLUMN(w, "threads", threads, thread_count, put_thread(w, s, row));
  const stacktick_profile *before = w->sides[ST_BEFORE].profile, *after = w->page->profile;
  st_json(out, ",'stackCount':%zu,'sampleCount':%zu,", before->stack_count + after->stack_count,
          before->sample_count + after->sample_count);
}

static void put_extent(writer *w, uint32_t function) {
  st_extent extent = function == STACKTICK_NO_INDEX ? (st_extent){0} : w->sources.extents[function];
  st_json(&w->out, "[%u,%u]", extent.first, extent.last);
}

static void put_data(writer *w) {
  const stacktick_profile *profile = w->page->profile;
  st_output *out = &w->out;
  st_json(out, "{'title':%s,'summary':%s,'unit':%s,'duration':%lu,'interval':%lu", w->page->title,
          w->page->summary, profile->unit, is_timed(w) ? profile->duration_ns : 0,
          profile->interval_ns);
  put_flag(out, "comparison", w->page->diff);
  st_json(out, ",'states':[%d,%d,%d,%d],'categories':", ST_CATEGORY_COLLECTING,
          ST_CATEGORY_COMPILING, ST_CATEGORY_WAITING, STACKTICK_LANGUAGE_KERNEL);
  ST_JSON_ARRAY(out, i, ST_CATEGORY_COUNT, st_json(out, "%s", st_category_name(i)));
  st_put_char(out, ',');
  put_tables(w);
  w->failed |= !st_put_page_sources(out, &w->sources);
  st_json(out, ",'extents':");
  ST_JSON_ARRAY(out, i, w->failed ? 0 : w->function_count, put_extent(w, w->functions[i].index));
  st_put_char(out, '}');
}

static bool list_functions(writer *w) {
  const st_diff *diff = w->page->diff;
  w->function_count = diff ? diff->matching.matches.count : w->page->profile->function_count;
  w->functions = st_table(w->function_count, sizeof *w->functions);
  for (size_t s = 0; w->functions && s < ST_SIDES; s++) {
    const stacktick_profile *profile = w->sides[s].profile;
    for (size_t i = 0; i < profile->function_count; i++)
      w->functions[function_in_page(w, s, i)] =
          (shown_function){&profile->functions[i], s == ST_AFTER ? i : STACKTICK_NO_INDEX};
  }
  return w->functions;
}

stacktick_error st_write_page(const st_page *page, FILE *out, size_t *source_count,
                              stacktick_failure *failure) {
  const stacktick_profile *before = page->before ? page->before : &(stacktick_profile){0};
  writer w = {page,
              {{before},
               {page->profile, before->location_count, before->stack_count, before->thread_count}},
              .sources = {{page->profile, page->source_folders}, page->without_source},
              .out = {out}};
  if (!list_functions(&w))
    return st_fail_no_memory(failure);
  const char *placeholder = strstr(st_viewer_page, PLACEHOLDER);
  st_put_bytes(&w.out, st_viewer_page, placeholder - st_viewer_page);
  st_put_text(&w.out, "<script type=\"application/json\" id=\"profile\">");
  put_data(&w);
  st_put_text(&w.out, "</script>");
  for (size_t s = 0; s < ST_SIDES; s++)
    w.failed |= !(w.sides[s].languages = st_list_languages(w.sides[s].profile));
  if (!w.failed)
    put_columns(&w);
  st_put_text(&w.out, placeholder + strlen(PLACEHOLDER));
  st_output_flush(&w.out);
  *source_count = w.sources.embedded_count;
  st_page_sources_deinit(&w.sources);
  free(w.functions);
  free(w.sides[ST_BEFORE].languages);
  free(w.sides[ST_AFTER].languages);
  return w.failed ? st_fail_no_memory(failure) : STACKTICK_OK;
}
