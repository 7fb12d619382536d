#include "report/listing.h"

#include <string.h>

#include "core/macros.h"

enum { NUMBER_WIDTH = 5, LONGEST_LINE = 400, LEAST_FOLD = 2, MOST_FOR_CALLEE = 32 };

// The positions of one function in one file.
typedef struct excerpt {
  const st_listing *listing;
  const st_source_text *text; // NULL to show line numbers alone
  const stacktick_source_position *next, *end;
  uint64_t hot_ns;
  uint64_t printed; // the last line so far
} excerpt;

static void print_code(const excerpt *part, uint64_t number, st_style style, size_t reserved) {
  st_printer *printer = part->listing->report->printer;
  const st_source_line *line = &part->text->lines.items[number - 1];
  st_print(printer, ST_PLAIN, line->size ? "  " : "");
  st_print_code(printer, style, part->text->content.text + line->start,
                ST_MIN(line->size, LONGEST_LINE), reserved);
  st_print(printer, ST_DIM, line->size > LONGEST_LINE ? "..." : "");
}

static void print_call(const st_report *report, const stacktick_source_call *call,
                       bool with_share) {
  st_printer *printer = report->printer;
  st_print(printer, ST_WARM, printer->unicode ? "  → " : "  -> ");
  st_print_name(printer, ST_WARM, report->profile->functions[call->function].name,
                with_share ? sizeof "  99.9%" : 0);
  if (with_share)
    st_printf(printer, ST_DIM, "  %s",
              st_share_text(st_share(call->total_ns, report->tally.all.ns)).text);
}

static void print_line(excerpt *part, uint64_t number) {
  const st_report *report = part->listing->report;
  st_printer *printer = report->printer;
  const stacktick_source_position *at =
      part->next < part->end && part->next->line == number ? part->next++ : NULL;
  if (at && at->self_ns)
    st_report_time(report, at->self_ns, true);
  else
    st_report_blank_time(report);
  if (at)
    st_report_time(report, at->total_ns, !at->self_ns);
  else
    st_report_blank_time(report);
  if (number)
    st_printf(printer, ST_DIM, "%*lu", NUMBER_WIDTH, number);
  else
    st_printf(printer, ST_DIM, "%*s  (no line)", NUMBER_WIDTH, "?");

  size_t calls = 0;
  while (at && calls < at->call_count &&
         at->calls[calls].total_ns >=
             ST_MAX(part->hot_ns, part->listing->least_share > 0 ? at->total_ns / 20 : 0))
    calls++;
  // A call that takes nearly all that the line's calls do needs no figure of its own.
  bool beside = calls == 1 && st_share(at->calls->total_ns, at->total_ns - at->self_ns) >= 0.95;
  size_t reserved =
      beside ? 5 + ST_MIN(st_text_width(report->profile->functions[at->calls->function].name),
                          MOST_FOR_CALLEE)
             : 0;
  if (part->text && number && number <= part->text->lines.count)
    print_code(part, number, at ? ST_PLAIN : ST_DIM, reserved);
  for (size_t i = 0; i < calls; i++) {
    if (!beside) {
      st_print_newline(printer);
      st_report_blank_time(report);
      st_report_blank_time(report);
      st_print_padding(printer, printer->column + NUMBER_WIDTH + 4);
    }
    print_call(report, &at->calls[i], !beside);
  }
  st_print_newline(printer);
  part->printed = number;
}

// Passes over the cold lines before `number`.
static void fold(excerpt *part, uint64_t number) {
  const st_report *report = part->listing->report;
  uint64_t self_ns = 0;
  size_t sampled = 0;
  for (; part->next < part->end && part->next->line < number; part->next++, sampled++)
    self_ns += part->next->self_ns;
  bool between = part->text && part->printed && number != UINT64_MAX;
  if (!sampled && !between)
    return;
  if (self_ns)
    st_report_time(report, self_ns, false);
  else
    st_report_blank_time(report);
  st_report_blank_time(report);
  size_t count = between ? number - part->printed - 1 : sampled;
  st_printf(report->printer, ST_DIM, "%*s  %zu %s line%s", NUMBER_WIDTH, "...", count,
            between ? "cold" : "other sampled", st_plural(count));
  st_print_newline(report->printer);
}

static void print_lines(excerpt *part, uint64_t first, uint64_t last) {
  if (part->printed && first <= part->printed + (part->text ? LEAST_FOLD : 1))
    first = part->printed + 1;
  else
    fold(part, first);
  for (uint64_t number = first; number <= last; number++)
    print_line(part, number);
}

static void print_excerpt(excerpt *part, uint32_t declared_at) {
  size_t context = part->text ? part->listing->context : 0;
  if (!part->next->line)
    print_line(part, 0);
  if (part->text && declared_at && part->next < part->end && declared_at <= part->next->line)
    print_lines(part, declared_at, declared_at);
  for (const stacktick_source_position *at = part->next; at < part->end; at++) {
    uint64_t last = at->line;
    if (part->text)
      last = ST_MAX(last, ST_MIN(last + context, part->text->lines.count));
    while (part->text && last > at->line && !part->text->lines.items[last - 1].size)
      last--;
    if (at->total_ns >= part->hot_ns)
      print_lines(part, at->line > context ? at->line - context : 1, last);
  }
  if (part->text)
    fold(part, UINT64_MAX);
}

static void call_out(st_listing *listing, const char *file, const st_source_text *text,
                     st_source_state state) {
  bool missing = state == ST_SOURCE_MISSING,
       hidden = state < ST_SOURCE_UNVERIFIED && !listing->any_source;
  bool *said = missing ? &listing->said_how_to_find : &listing->said_how_to_force;
  const char *advice =
      !(missing || hidden) || *said ? ""
      : missing                     ? " Say where the sources are with --source-dir DIR."
                : " Point --source-dir at the right version, or show this one with --any-source.";
  *said |= *advice != '\0';
  char message[PATH_MAX + 256];
  (void)snprintf(message, sizeof message, "%s %s.%s", missing ? file : text->path,
                 st_source_problem(state), advice);
  st_printer *printer = listing->report->printer;
  st_print(printer, ST_WARM, "  ! ");
  st_print_wrapped(printer, ST_PLAIN, message, printer->column);
  st_print_newline(printer);
}

static bool print_file(st_listing *listing, const stacktick_function *function, excerpt *part) {
  const st_report *report = listing->report;
  const char *file = part->next->file;
  const st_source_text *text = st_source_find(&listing->finder, file);
  if (!text)
    return false;
  st_source_state state = text->state;
  if (state == ST_SOURCE_UNVERIFIED && part->end[-1].line > text->lines.count)
    state = ST_SOURCE_CHANGED;
  if (state >= ST_SOURCE_UNVERIFIED || (state && listing->any_source))
    part->text = text;
  if (state != ST_SOURCE_VERIFIED && *file)
    call_out(listing, file, text, state);
  st_report_titles(report, "Self", "Total", " Line  ");
  st_print_name(report->printer, ST_DIM, part->text ? text->path : file, 0);
  st_print_newline(report->printer);
  print_excerpt(part, file == function->file ? function->line : 0);
  return true;
}

bool st_print_listing(st_listing *listing, const stacktick_source_range *range) {
  const st_report *report = listing->report;
  const stacktick_function *function = &report->profile->functions[range->function];
  char shares[192];
  (void)snprintf(shares, sizeof shares, "  %s self, %s total",
                 st_share_text(st_share(range->self_ns, report->tally.all.ns)).text,
                 st_share_text(st_share(range->total_ns, report->tally.all.ns)).text);
  st_print_newline(report->printer);
  st_print_name(report->printer, ST_BOLD, function->name, strlen(shares));
  st_print(report->printer, ST_PLAIN, shares);
  st_print_newline(report->printer);

  uint64_t hot_ns = ST_MAX(1, (uint64_t)(listing->least_share * (double)range->total_ns));
  // Where time is spread thinly over a long function, its hottest line still shows.
  uint64_t hottest_ns = 0;
  for (size_t i = 0; i < range->count; i++)
    hottest_ns = ST_MAX(hottest_ns, range->positions[i].total_ns);
  hot_ns = ST_MIN(hot_ns, hottest_ns);
  const stacktick_source_position *last = range->positions + range->count;
  for (const stacktick_source_position *at = range->positions, *end = at; at < last; at = end) {
    bool hot = false;
    for (; end < last && end->file == at->file; end++)
      hot |= end->total_ns >= hot_ns;
    if (hot && !print_file(listing, function, &(excerpt){listing, NULL, at, end, hot_ns}))
      return false;
  }
  return true;
}
