#include <string.h>
#include <sys/stat.h>

#include "cli/reading.h"
#include "core/macros.h"
#include "format/chunk.h"
#include "profile/pattern.h"
#include "report/listing.h"
#include "report/source_report.h"

static const char help[] =
    "Usage: stacktick source [FILE...] [NAME] [OPTION...] [FILTER...]\n"
    "Shows source with time in the margin: the hottest functions, or the function\n"
    "or source file that NAME names.\n"
    "\n"
    "  -I, --source-dir DIR  where else to find sources; may be repeated\n"
    "  -n, --limit N         the most functions (5, or 20 with a NAME)\n"
    "  -C, --context N       lines around each hot one (2)\n"
    "  --min PERCENT         the part of its function that makes a line hot (1)\n"
    "  --all                 every function and every sampled line\n"
    "  --any-source          show a file even if it has changed\n"
    "  --keep-dispatch       give an interpreter's own frames their time\n"
    "\n" ST_FILTER_HELP "\n"
    "Examples:\n"
    "  stacktick source\n"
    "  stacktick source Parser::parse\n"
    "  stacktick source server.profile parser.c -I ~/src/server\n";

enum { HOTTEST = 5, NAMED = 20 };
#define NOTABLE_SELF 0.02
#define NOTABLE_TOTAL 0.10

static bool has_lines(const stacktick_source_range *range) {
  for (size_t i = 0; i < range->count; i++)
    if (range->positions[i].line)
      return true;
  return false;
}

// Ranks the functions that take time themselves, then their callers whose text can be shown.
static bool choose_hottest(st_listing *listing, const stacktick_source_report *lines,
                           st_ranked *rows, size_t *count) {
  uint64_t all_ns = listing->report->tally.all.ns, hottest_ns = 0;
  for (size_t i = 0; i < lines->range_count; i++)
    if (has_lines(&lines->ranges[i]))
      hottest_ns = ST_MAX(hottest_ns, lines->ranges[i].self_ns);
  uint64_t least_ns = listing->report->row_limit
                          ? 1
                          : ST_MIN(hottest_ns / 4, (uint64_t)(NOTABLE_SELF * (double)all_ns)) + 1;
  for (uint32_t i = 0; i < lines->range_count; i++)
    if (lines->ranges[i].self_ns >= least_ns && has_lines(&lines->ranges[i]))
      rows[(*count)++] = (st_ranked){lines->ranges[i].self_ns, i};
  st_rank(rows, *count);
  size_t busy = *count;
  for (uint32_t i = 0; i < lines->range_count && busy < st_report_rows(listing->report, HOTTEST);
       i++) {
    const stacktick_source_range *range = &lines->ranges[i];
    if (range->self_ns >= least_ns || st_share(range->total_ns, all_ns) < NOTABLE_TOTAL ||
        !has_lines(range))
      continue;
    const st_source_text *text = st_source_find(&listing->finder, range->positions[0].file);
    if (!text)
      return false;
    if (text->state != ST_SOURCE_MISSING)
      rows[(*count)++] = (st_ranked){range->total_ns, i};
  }
  st_rank(rows + busy, *count - busy);
  return true;
}

static void say(st_printer *printer, const char *text) {
  st_print_newline(printer);
  st_print_wrapped(printer, ST_DIM, text, 0);
  st_print_newline(printer);
}

static void say_what_is_left_out(const st_report *report, const stacktick_source_report *lines,
                                 size_t count, size_t shown, bool named) {
  uint64_t lineless_ns = 0;
  for (size_t i = 0; i < lines->range_count; i++)
    lineless_ns += has_lines(&lines->ranges[i]) ? 0 : lines->ranges[i].self_ns;
  char text[256];
  if (shown < count) {
    (void)snprintf(text, sizeof text, "More functions: %s (--limit, --all).",
                   st_count_text(count - shown).text);
    say(report->printer, text);
  }
  double lineless = st_share(lineless_ns, report->tally.all.ns);
  if (!count || (!named && lineless >= NOTABLE_TOTAL)) {
    (void)snprintf(text, sizeof text,
                   "%s%s code with no line information. Build it with -g, or install its debug "
                   "symbols, and record again.",
                   named ? "That is" : st_share_text(lineless).text,
                   named ? "" : " of the time is in");
    say(report->printer, text);
  }
}

static bool print_functions(st_listing *listing, stacktick_source_report *lines, bool named) {
  st_ranked *rows = calloc(lines->range_count + 1, sizeof *rows);
  size_t count = 0;
  bool sound = rows && (named || choose_hottest(listing, lines, rows, &count));
  if (sound && named) {
    for (uint32_t i = 0; i < lines->range_count; i++)
      if (has_lines(&lines->ranges[i]))
        rows[count++] = (st_ranked){lines->ranges[i].total_ns, i};
    st_rank(rows, count);
  }
  size_t shown = ST_MIN(count, st_report_rows(listing->report, named ? NAMED : HOTTEST));
  sound = sound && st_source_report_find_calls(lines, &listing->report->tally, rows, shown);
  for (size_t i = 0; i < shown && sound; i++)
    sound = st_print_listing(listing, &lines->ranges[rows[i].index]);
  if (sound)
    say_what_is_left_out(listing->report, lines, count, shown, named);
  free(rows);
  return sound;
}

static int print(const st_reading *reading, const char *name, st_listing *listing,
                 stacktick_source_report *lines, bool named) {
  if (name && !lines->range_count)
    return st_cli_error("no sampled function or source file in %s matches '%s'", reading->paths[0],
                        name);
  st_reading_print_heading(reading, listing->report->printer);
  if (lines->range_count && !print_functions(listing, lines, named))
    return st_cli_error("out of memory");
  return 0;
}

static int show(const st_reading *reading, const char *name, st_report report, st_listing listing) {
  const stacktick_profile *profile = reading->shown;
  const char *function = reading->filter.function, *file = reading->filter.file;
  if (name)
    *(st_names_a_file(profile, name) ? &file : &function) = name;
  st_printer printer = st_cli_printer(stdout);
  report.printer = &printer;
  listing.report = &report;
  listing.finder = (st_source_finder){profile, reading->source_folders};
  stacktick_source_report *lines =
      st_report_init(&report, profile)
          ? st_source_report_create(&report.tally, function, file, STACKTICK_SOURCE_BY_LINE)
          : NULL;
  int status = lines ? print(reading, name, &listing, lines, function || file)
                     : st_cli_error("out of memory");
  st_source_finder_deinit(&listing.finder);
  st_report_deinit(&report);
  stacktick_source_report_destroy(lines);
  return status ? status : st_cli_finish_output();
}

// Any text begins as folded stacks might, so only opening it tells.
static bool holds_a_profile(const char *path) {
  uint8_t head[ST_MAGIC_SIZE] = {0};
  FILE *file = fopen(path, "re");
  bool is_ours = file && fread(head, sizeof head, 1, file) && st_begins_segment(head, sizeof head);
  if (file)
    (void)fclose(file);
  stacktick_profile *profile = NULL;
  bool opens = is_ours || stacktick_profile_open(path, &profile, NULL) != STACKTICK_MALFORMED;
  stacktick_profile_destroy(profile);
  return opens;
}

// A source file's name may well be a file here too, so content decides.
static bool is_a_name(const char *word, bool alone) {
  struct stat status;
  bool exists = stat(word, &status) == 0;
  const char *suffix = strrchr(word, '.');
  if (strcmp(word, "-") == 0 || (exists && S_ISFIFO(status.st_mode)) ||
      (suffix && strcmp(suffix, ".profile") == 0) ||
      (exists && S_ISREG(status.st_mode) && holds_a_profile(word)))
    return false;
  return !(alone && (exists || strchr(word, '/')) && stat(ST_DEFAULT_PROFILE, &status) != 0);
}

int st_source_command(int argc, char **argv) {
  enum { MIN = ST_OPTION_OWN, ANY_SOURCE };
  static const struct option options[] = {{"source-dir", required_argument, NULL, 'I'},
                                          {"context", required_argument, NULL, 'C'},
                                          {"min", required_argument, NULL, MIN},
                                          {"any-source", no_argument, NULL, ANY_SOURCE},
                                          ST_TABLE_OPTIONS};
  st_reading reading = {.filter.fold_dispatch = true};
  st_report report = {0};
  st_listing listing = {.context = 2, .least_share = -1};
  for (int option; (option = st_cli_next_option(argc, argv, ":hI:n:C:", options)) != -1;) {
    switch (option) {
    case 'h':
      return st_reading_help(help);
    case 'C':
      listing.context = st_cli_whole_number("--context", optarg, 0, INT32_MAX);
      break;
    case MIN:
      listing.least_share = st_cli_percent("--min", optarg, 100);
      break;
    case ANY_SOURCE:
      listing.any_source = true;
      break;
    default:
      st_reading_option(&reading, option);
    }
  }
  report.row_limit = reading.row_limit;
  if (listing.least_share < 0)
    listing.least_share = reading.row_limit == SIZE_MAX ? 0 : 0.01;
  size_t count = (size_t)(argc - optind);
  const char *name = count && is_a_name(argv[argc - 1], count == 1) ? argv[argc - 1] : NULL;
  int status = st_reading_open(&reading, argv + optind, count - (name != NULL));
  if (!status)
    status = show(&reading, name, report, listing);
  st_reading_close(&reading);
  return status;
}
