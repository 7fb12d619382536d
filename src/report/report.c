#include "report/report.h"

#include <stdlib.h>

enum { TIME_WIDTH = 17, SHARE_WIDTH = 8, ROOM_FOR_TIMES = 72 };

bool st_report_init(st_report *report, const stacktick_profile *profile) {
  report->profile = profile;
  if (!st_tally_init(&report->tally, profile))
    return false;
  report->labels = st_choose_labels(profile);
  report->by_function =
      st_tally_by_key(&report->tally, report->tally.function_of_location, profile->function_count);
  return report->labels && report->by_function;
}

void st_report_deinit(st_report *report) {
  st_tally_deinit(&report->tally);
  free(report->labels);
  free(report->by_function);
}

// A narrow terminal gets shares alone, which leaves room for names.
static int column_width(const st_report *report) {
  size_t width = report->printer->width;
  return width && width < ROOM_FOR_TIMES ? SHARE_WIDTH : TIME_WIDTH;
}

void st_report_titles(const st_report *report, const char *first, const char *second,
                      const char *rest) {
  st_printf(report->printer, ST_BOLD, "%*s  ", column_width(report) - 2, first);
  if (second)
    st_printf(report->printer, ST_BOLD, "%*s  ", column_width(report) - 2, second);
  st_print(report->printer, ST_BOLD, rest);
}

void st_report_heading(const st_report *report, const char *first, const char *second,
                       const char *rest) {
  st_print_newline(report->printer);
  st_report_titles(report, first, second, rest);
}

void st_report_time(const st_report *report, uint64_t ns, bool emphasized) {
  double share = st_share(ns, report->tally.all.ns);
  st_style style = !emphasized     ? ST_PLAIN
                   : share >= 0.20 ? ST_HOT
                   : share >= 0.05 ? ST_WARM
                                   : ST_PLAIN;
  st_printf(report->printer, ns ? style : ST_DIM, "%6s", st_share_text(share).text);
  if (column_width(report) == TIME_WIDTH)
    st_printf(report->printer, ST_DIM, " %8s",
              ns ? st_amount_text(ns, report->profile->unit).text : "");
  st_print(report->printer, ST_PLAIN, "  ");
}

void st_report_blank_time(const st_report *report) {
  st_print_padding(report->printer, report->printer->column + column_width(report));
}

void st_report_function(const st_report *report, uint32_t function, size_t reserved) {
  st_print_function(report->printer, &report->profile->functions[function],
                    report->labels[function], reserved);
}

st_number st_report_remark(const st_amount *self) {
  bool waits = self->waiting_ns > self->system_ns;
  double share = st_share(waits ? self->waiting_ns : self->system_ns, self->ns);
  st_number remark = {""};
  if (share >= 0.995)
    (void)snprintf(remark.text, sizeof remark.text, "  [%s]", waits ? "waiting" : "system");
  else if (share >= 0.10)
    (void)snprintf(remark.text, sizeof remark.text, "  [%.0f%% %s]", 100 * share,
                   waits ? "waiting" : "system");
  return remark;
}

void st_report_rest(const st_report *report, const st_ranked *rows, size_t count, size_t shown,
                    int columns) {
  if (shown >= count)
    return;
  uint64_t ns = 0;
  for (size_t i = shown; rows && i < count; i++)
    ns += rows[i].ns;
  if (rows)
    st_report_time(report, ns, false);
  st_print_padding(report->printer, columns * column_width(report));
  st_printf(report->printer, ST_DIM, "and %s more (--all)", st_count_text(count - shown).text);
  st_print_newline(report->printer);
}
