#include <stdlib.h>
#include <string.h>

#include "cli/reading.h"
#include "core/macros.h"
#include "profile/pattern.h"
#include "report/report.h"

static const char help[] =
    "Usage: stacktick report [FILE...] [OPTION...] [FILTER...]\n"
    "Shows where the time went. Several files are merged.\n"
    "\n"
    "Parts, of which the default is an overview, the functions and the tree:\n"
    "  --flat                functions, with self and total time\n"
    "  --tree                the call tree\n"
    "  --callers NAME        what calls this function\n"
    "  --callees NAME        what this function calls\n"
    "\n"
    "Options:\n"
    "  --sort self|total     the order of functions\n"
    "  -n, --limit N         the most rows in a table\n"
    "  --min PERCENT         the smallest branch of a tree (1, or what fits a page)\n"
    "  --depth N             the most levels of a tree (6 for callers)\n"
    "  --all                 every row, branch and frame\n"
    "  --tiers               interpreted, baseline and optimized time\n"
    "  --keep-dispatch       show an interpreter's own frames between managed ones\n"
    "\n" ST_FILTER_HELP "\n"
    "Examples:\n"
    "  stacktick report\n"
    "  stacktick report --callers malloc\n"
    "  stacktick report --managed\n"
    "  stacktick report --tree --thread 'worker*' --from 2s --to 5s\n"
    "  stacktick report web1.profile web2.profile --flat --sort total\n";

enum { USUAL_MATCHES = 3 };

typedef struct parts {
  bool flat, tree;
  const char *callers, *callees;
} parts;

typedef struct matches {
  st_ranked *rows;
  size_t count;
} matches;

static int find_matches(const st_report *report, const char *pattern, matches *found) {
  const stacktick_profile *profile = report->profile;
  if (!pattern)
    return 0;
  bool *selected = calloc(profile->function_count + 1, sizeof *selected);
  found->rows = calloc(profile->function_count + 1, sizeof *found->rows);
  bool sound = selected && found->rows;
  if (sound)
    st_select_functions(profile, pattern, selected);
  for (uint32_t i = 0; sound && i < profile->function_count; i++)
    if (selected[i] && report->by_function[i].total.ns)
      found->rows[found->count++] = (st_ranked){report->by_function[i].total.ns, i};
  free(selected);
  st_rank(found->rows, found->count);
  return !sound         ? st_cli_error("out of memory")
         : found->count ? 0
                        : st_cli_error("no function in the profile matches '%s'", pattern);
}

static bool print_matches(const st_report *report, const matches *found,
                          bool (*print)(const st_report *, uint32_t function)) {
  size_t shown = ST_MIN(found->count, st_report_rows(report, USUAL_MATCHES));
  for (size_t i = 0; i < shown; i++)
    if (!print(report, found->rows[i].index))
      return false;
  if (shown < found->count) {
    st_print_newline(report->printer);
    st_printf(report->printer, ST_DIM, "Functions with less time that also match: %s (--limit)",
              st_count_text(found->count - shown).text);
    st_print_newline(report->printer);
  }
  return true;
}

static bool print_parts(const st_report *report, const parts *asked, const matches *callers,
                        const matches *callees) {
  bool usual = !asked->flat && !asked->tree && !asked->callers && !asked->callees;
  return (!usual || (st_report_kinds_of_time(report) && st_report_threads(report) &&
                     st_report_vm_instances(report) && st_report_waits(report))) &&
         (!(usual || asked->flat) || st_report_functions(report)) &&
         (!(usual || asked->tree) || st_report_call_tree(report)) &&
         print_matches(report, callers, st_report_callers) &&
         print_matches(report, callees, st_report_callees);
}

static int show(const st_reading *reading, st_report report, const parts *asked) {
  st_printer printer = st_cli_printer(stdout);
  report.printer = &printer;
  report.whole = reading->whole;
  matches callers = {0}, callees = {0};
  int status = st_report_init(&report, reading->shown) ? 0 : st_cli_error("out of memory");
  if (!status)
    status = find_matches(&report, asked->callers, &callers);
  if (!status)
    status = find_matches(&report, asked->callees, &callees);
  if (!status)
    st_reading_print_heading(reading, &printer);
  if (!status && report.tally.all.ns && !print_parts(&report, asked, &callers, &callees))
    status = st_cli_error("out of memory");
  free(callers.rows);
  free(callees.rows);
  st_report_deinit(&report);
  return status ? status : st_cli_finish_output();
}

int st_report_command(int argc, char **argv) {
  enum { FLAT = ST_OPTION_OWN, TREE, CALLERS, CALLEES, SORT, MIN, DEPTH, TIERS };
  static const struct option options[] = {{"flat", no_argument, NULL, FLAT},
                                          {"tree", no_argument, NULL, TREE},
                                          {"callers", required_argument, NULL, CALLERS},
                                          {"callees", required_argument, NULL, CALLEES},
                                          {"sort", required_argument, NULL, SORT},
                                          {"min", required_argument, NULL, MIN},
                                          {"depth", required_argument, NULL, DEPTH},
                                          {"tiers", no_argument, NULL, TIERS},
                                          ST_TABLE_OPTIONS};
  st_reading reading = {.filter.fold_dispatch = true};
  st_report report = {.least_share = -1};
  parts asked = {0};
  for (int option; (option = st_cli_next_option(argc, argv, ":hn:", options)) != -1;) {
    switch (option) {
    case 'h':
      return st_reading_help(help);
    case FLAT:
      asked.flat = true;
      break;
    case TREE:
      asked.tree = true;
      break;
    case CALLERS:
      asked.callers = optarg;
      break;
    case CALLEES:
      asked.callees = optarg;
      break;
    case SORT:
      report.by_total = strcmp(optarg, "total") == 0;
      if (!report.by_total && strcmp(optarg, "self") != 0)
        return st_cli_usage_error("--sort takes self or total, not '%s'", optarg);
      break;
    case MIN:
      report.least_share = st_cli_percent("--min", optarg, 100);
      break;
    case DEPTH:
      report.depth_limit = st_cli_whole_number("--depth", optarg, 1, INT32_MAX);
      break;
    case TIERS:
      report.tiers = true;
      break;
    default:
      st_reading_option(&reading, option);
    }
  }
  report.row_limit = reading.row_limit;
  report.brief = !asked.tree && !asked.callers && !asked.callees;
  if (report.least_share < 0 && report.row_limit == SIZE_MAX)
    report.least_share = 0;
  int status = st_reading_open(&reading, argv + optind, (size_t)(argc - optind));
  if (!status)
    status = show(&reading, report, &asked);
  st_reading_close(&reading);
  return status;
}
