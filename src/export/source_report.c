// The source report in the shape of the Dart VM's. Positions are offsets into the source text, so
// ticks in a file that is missing or has changed are under "NoSource".
#include "report/source_report.h"

#include <ctype.h>
#include <string.h>

#include "base/failure.h"
#include "core/macros.h"
#include "export/export.h"
#include "export/output.h"
#include "profile/source_text.h"

enum { NO_SOURCE = -1 };

typedef struct ticks {
  int64_t offset;
  uint64_t exclusive, inclusive, exclusive_ns, inclusive_ns;
} ticks;

typedef struct script {
  char *uri;
  st_source_state state;
} script;

typedef struct writing {
  const stacktick_profile *profile;
  st_source_finder finder;
  ST_VECTOR(script) scripts;
  ST_VECTOR(ticks) rows;
  st_output out;
} writing;

// Names such as "node:fs" and "package:a/b.dart" stay as they are.
static bool add_script(writing *job, const char *file, const st_source_text *text) {
  char absolute[PATH_MAX];
  bool is_path =
      !strstr(file, "://") && (file[0] == '/' || (text->state && realpath(text->path, absolute)));
  const char *name = is_path && file[0] != '/' ? absolute : file;
  char *uri = malloc(sizeof "file://" + 3 * strlen(name));
  if (!uri || !ST_PUSH(&job->scripts, (script){uri, text->state})) {
    free(uri);
    return false;
  }
  for (uri = stpcpy(uri, is_path ? "file://" : ""); *name; name++) {
    bool plain = !is_path || (isascii(*name) && isalnum(*name)) || strchr("/-._~+@$,=:", *name);
    uri += sprintf(uri, plain ? "%c" : "%%%02X", (uint8_t)*name);
  }
  return true;
}

static int64_t offset_in(const st_source_text *text, const stacktick_function *function,
                         uint32_t line, uint32_t column) {
  return st_source_fits(text) ? st_source_offset(text, line, column, function->language)
                              : NO_SOURCE;
}

static int by_offset(const void *left, const void *right) {
  const ticks *a = left, *b = right;
  return (a->offset > b->offset) - (a->offset < b->offset);
}

// Fills `rows` with one for each offset, and returns how many.
static size_t gather(ticks *rows, const stacktick_source_range *range,
                     const stacktick_function *function, const st_source_text *text) {
  for (size_t i = 0; i < range->count; i++) {
    const stacktick_source_position *at = &range->positions[i];
    rows[i] = (ticks){
        at->file == function->file ? offset_in(text, function, at->line, at->column) : NO_SOURCE,
        range->exclusive_ticks[i], range->inclusive_ticks[i], at->self_ns, at->inclusive_ns};
  }
  qsort(rows, range->count, sizeof *rows, by_offset);
  size_t count = 0;
  for (size_t i = 0; i < range->count; i++) {
    if (count && rows[count - 1].offset == rows[i].offset) {
      rows[count - 1].exclusive += rows[i].exclusive;
      rows[count - 1].inclusive += rows[i].inclusive;
      rows[count - 1].exclusive_ns += rows[i].exclusive_ns;
      rows[count - 1].inclusive_ns += rows[i].inclusive_ns;
    } else if (rows[i].inclusive) {
      rows[count++] = rows[i];
    }
  }
  return count;
}

// A profile does not know where a function ends, so its range ends with its last sampled line.
static void write_extent(st_output *out, const stacktick_source_range *range,
                         const stacktick_function *function, const st_source_text *text) {
  int64_t start = offset_in(text, function, function->line, function->column), end = start;
  for (size_t i = 0; i < range->count && range->positions[i].file == function->file; i++) {
    const stacktick_source_position *at = &range->positions[i];
    int64_t offset = offset_in(text, function, at->line, at->column);
    start = offset != NO_SOURCE && (start == NO_SOURCE || offset < start) ? offset : start;
    end = ST_MAX(end, offset_in(text, function, at->line, UINT32_MAX));
  }
  st_json(out, "'startPos':%d,'endPos':%d", (int)start, (int)end);
}

static void write_range(writing *job, const stacktick_source_range *range,
                        const st_source_text *text) {
  const stacktick_function *function = &job->profile->functions[range->function];
  const ticks *rows = job->rows.items;
  size_t count = gather(job->rows.items, range, function, text);
  st_output *out = &job->out;
  st_json(out, "\n{'scriptIndex':%zu,'name':%s,", job->scripts.count - 1, function->name);
  write_extent(out, range, function, text);
  st_json(out, ",'compiled':true,'profile':{'metadata':{'sampleCount':%zu},'positions':",
          job->profile->sample_count);
  ST_JSON_ARRAY(out, i, count,
                rows[i].offset == NO_SOURCE ? st_json(out, "'NoSource'")
                                            : st_put_number(out, (uint64_t)rows[i].offset));
  st_json(out, ",'exclusiveTicks':");
  ST_JSON_ARRAY(out, i, count, st_put_number(out, rows[i].exclusive));
  st_json(out, ",'inclusiveTicks':");
  ST_JSON_ARRAY(out, i, count, st_put_number(out, rows[i].inclusive));
  st_json(out, ",'exclusiveMicros':");
  ST_JSON_ARRAY(out, i, count, st_put_number(out, rows[i].exclusive_ns / ST_MICROSECOND));
  st_json(out, ",'inclusiveMicros':");
  ST_JSON_ARRAY(out, i, count, st_put_number(out, rows[i].inclusive_ns / ST_MICROSECOND));
  st_json(out, "}}");
}

static void write_scripts(writing *job) {
  st_json(&job->out, "],\n'scripts':");
  ST_JSON_ARRAY(&job->out, i, job->scripts.count, {
    const script *row = &job->scripts.items[i];
    st_json(&job->out, "\n{'uri':%s", row->uri);
    if (row->state != ST_SOURCE_VERIFIED)
      st_json(&job->out, ",'problem':%s", st_source_problem(row->state));
    st_put_char(&job->out, '}');
  });
  st_json(&job->out, "}\n");
}

static bool write_report(writing *job, const stacktick_source_report *report) {
  st_json(&job->out, "{'type':'SourceReport','ranges':[");
  for (size_t i = 0, written = 0; i < report->range_count; i++) {
    const stacktick_source_range *range = &report->ranges[i];
    const char *file = job->profile->functions[range->function].file;
    if (!*file)
      continue;
    bool is_new = file != job->finder.file;
    const st_source_text *text = st_source_find(&job->finder, file);
    if (!text || (is_new && !add_script(job, file, text)) ||
        !ST_RESERVE(&job->rows, range->count) || !job->rows.items)
      return false;
    st_json_comma(&job->out, written++);
    write_range(job, range, text);
  }
  write_scripts(job);
  st_output_flush(&job->out);
  return true;
}

stacktick_error st_export_source_report(const st_export *job, stacktick_failure *failure) {
  const stacktick_filter *filter = job->filter;
  st_tally tally;
  stacktick_source_report *report = NULL;
  if (st_tally_init(&tally, job->profile))
    report = st_source_report_create(&tally, filter ? filter->function : NULL,
                                     filter ? filter->file : NULL, 0);
  st_tally_deinit(&tally);
  writing state = {job->profile, {job->profile, job->source_folders}, .out = {job->out}};
  bool written = report && write_report(&state, report);
  for (size_t i = 0; i < state.scripts.count; i++)
    free(state.scripts.items[i].uri);
  ST_FREE(&state.scripts);
  ST_FREE(&state.rows);
  st_source_finder_deinit(&state.finder);
  stacktick_source_report_destroy(report);
  return written ? STACKTICK_OK : st_fail_no_memory(failure);
}
