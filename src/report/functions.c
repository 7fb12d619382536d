// The table of functions.
#include <stdlib.h>
#include <string.h>

#include "core/macros.h"
#include "profile/names.h"
#include "report/report.h"

enum { USUAL_ROWS = 20 };
#define LEAST_TIER_SHARE 0.02

typedef uint64_t tier_times[STACKTICK_TIER_COUNT];

static tier_times *self_by_tier(const st_report *report) {
  const stacktick_profile *profile = report->profile;
  tier_times *times = st_table(profile->function_count, sizeof *times);
  for (uint32_t i = 0; times && i < profile->stack_count; i++) {
    const stacktick_location *location = &profile->locations[report->tally.frames[i].location];
    times[location->function][location->tier] += st_frame_self(&report->tally, i).ns;
  }
  return times;
}

static void describe_tiers(char *text, size_t capacity, const tier_times times, uint64_t self_ns) {
  for (size_t tier = STACKTICK_TIER_COUNT - 1; tier > STACKTICK_TIER_NONE; tier--) {
    size_t size = strlen(text);
    double share = st_share(times[tier], self_ns);
    if (share >= LEAST_TIER_SHARE)
      (void)snprintf(text + size, capacity - size, "  %.0f%% %s", 100 * share, st_tier_names[tier]);
  }
}

static void print_row(const st_report *report, uint32_t function, tier_times *tiers) {
  const st_self_and_total *times = &report->by_function[function];
  char remarks[256];
  (void)snprintf(remarks, sizeof remarks, "%s", st_report_remark(&times->self).text);
  if (tiers)
    describe_tiers(remarks, sizeof remarks, tiers[function], times->self.ns);
  st_report_time(report, times->self.ns, !report->by_total);
  st_report_time(report, times->total.ns, report->by_total);
  st_report_function(report, function, strlen(remarks));
  st_print(report->printer, ST_DIM, remarks);
  st_print_newline(report->printer);
}

bool st_report_functions(const st_report *report) {
  st_ranked *rows = st_table(report->profile->function_count, sizeof *rows);
  tier_times *tiers = report->tiers ? self_by_tier(report) : NULL;
  bool sound = rows && (tiers || !report->tiers);
  if (sound) {
    size_t count = 0, limit = st_report_rows(report, USUAL_ROWS);
    for (uint32_t i = 0; i < report->profile->function_count; i++) {
      const st_self_and_total *times = &report->by_function[i];
      rows[count] = (st_ranked){report->by_total ? times->total.ns : times->self.ns, i};
      count += rows[count].ns || (limit == SIZE_MAX && times->total.ns);
    }
    st_rank(rows, count);
    st_report_heading(report, "Self", "Total", "Function");
    st_print_newline(report->printer);
    for (size_t i = 0; i < ST_MIN(count, limit); i++)
      print_row(report, rows[i].index, tiers);
    st_report_rest(report, report->by_total ? NULL : rows, count, limit, 2);
  }
  free(rows);
  free(tiers);
  return sound;
}
