#include "report/diff.h"

#include <math.h>
#include <string.h>

#include "base/failure.h"
#include "core/macros.h"
#include "report/tally.h"

// The chance that sampling noise alone flags any function at all.
#define FALSE_ALARM_RATE 0.01
// A change below this part of the whole profile is never significant, and is not tested.
#define LEAST_SHARE 0.02
#define BUSY_SHARE 0.01
// System time turns on the state of caches and of free memory, and drifts this many times as much.
#define SYSTEM_DRIFT 3.0
// Beyond these, it is more likely that the program changed throughout.
#define MOST_SHARED_DRIFT 0.20
#define MOST_SCATTER 3.0

typedef struct yardstick {
  st_amount all[ST_SIDES];
  double drift, least_ns;
  double deviations; // that noise may reach, given the number of tests
} yardstick;

static double deviations_for(double two_sided_chance) {
  double low = 0, high = 10;
  while (high - low > 1e-3) {
    double middle = (low + high) / 2;
    *(erfc(middle * M_SQRT1_2) > two_sided_chance ? &low : &high) = middle;
  }
  return high;
}

// The clock fixes how many samples there are; chance decides which of them land in the function.
static double variance_of(const st_amount *part, const st_amount *all) {
  double share = st_share(part->ns, all->ns);
  double one_sample = all->ns ? all->squares / (double)all->ns : 0;
  return part->squares * (1 - share) + one_sample * one_sample;
}

static uint64_t difference(const uint64_t ns[ST_SIDES]) {
  return ST_MAX(ns[ST_BEFORE], ns[ST_AFTER]) - ST_MIN(ns[ST_BEFORE], ns[ST_AFTER]);
}

static int by_value(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static double median(double *values, size_t count) {
  qsort(values, count, sizeof *values, by_value);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

// Most functions did not change, so the busy ones show how far these two runs differ anyway: by a
// factor that they share, and by a scatter around it that may be wider than sampling explains.
static void calibrate(yardstick *rule, st_self_and_total *const sums[ST_SIDES], size_t count) {
  enum { MOST_BUSY = 100, ENOUGH_FOR_FACTOR = 3, ENOUGH_FOR_SCATTER = 8 };
  const double median_of_normal = 0.6745, slack = 0.05;
  double values[MOST_BUSY];
  size_t busy[MOST_BUSY], busy_count = 0;
  for (size_t i = 0; i < count && busy_count < MOST_BUSY; i++) {
    uint64_t before = sums[ST_BEFORE][i].self.ns, after = sums[ST_AFTER][i].self.ns;
    if (before && after &&
        st_share(before + after, rule->all[ST_BEFORE].ns + rule->all[ST_AFTER].ns) >= BUSY_SHARE) {
      values[busy_count] = st_share(after, before);
      busy[busy_count++] = i;
    }
  }
  if (busy_count < ENOUGH_FOR_FACTOR)
    return;
  double factor = median(values, busy_count), shared = ST_MAX(factor, 1 / factor) - 1 + slack;
  if (rule->drift > 0)
    rule->drift = ST_MAX(rule->drift, ST_MIN(shared, MOST_SHARED_DRIFT));
  for (size_t i = 0; i < busy_count; i++) {
    const st_amount *before = &sums[ST_BEFORE][busy[i]].self,
                    *after = &sums[ST_AFTER][busy[i]].self;
    values[i] = fabs((double)after->ns - factor * (double)before->ns) /
                sqrt(factor * factor * variance_of(before, &rule->all[ST_BEFORE]) +
                     variance_of(after, &rule->all[ST_AFTER]));
  }
  double scatter = median(values, busy_count) / median_of_normal;
  if (busy_count >= ENOUGH_FOR_SCATTER && scatter > 1)
    rule->deviations *= ST_MIN(scatter, MOST_SCATTER);
}

// Noise and drift are independent, so they add as squares.
static st_change judge(const yardstick *rule, const st_amount *before, const st_amount *after) {
  double variance =
      variance_of(before, &rule->all[ST_BEFORE]) + variance_of(after, &rule->all[ST_AFTER]);
  double drift_ns =
      rule->drift * ((double)ST_MIN(before->ns - before->system_ns, after->ns - after->system_ns) +
                     SYSTEM_DRIFT * (double)(before->system_ns + after->system_ns) / 2);
  double margin_ns = sqrt(rule->deviations * rule->deviations * variance + drift_ns * drift_ns);
  st_change change = {{before->ns, after->ns},
                      (uint64_t)ST_MIN(ST_MAX(margin_ns, rule->least_ns), 1e19)};
  change.significant = difference(change.ns) > change.margin_ns;
  return change;
}

static st_self_and_total *tally_side(const st_diff *diff, const stacktick_profile *profile,
                                     int side, st_amount *all) {
  st_tally tally;
  st_self_and_total *sums = NULL;
  if (st_tally_init(&tally, profile)) {
    uint32_t *keys = tally.function_of_location;
    for (size_t i = 0; i < profile->location_count; i++)
      keys[i] = diff->matching.match_of_function[side][keys[i]];
    sums = st_tally_by_key(&tally, keys, diff->count);
    *all = tally.all;
  }
  st_tally_deinit(&tally);
  return sums;
}

static size_t count_tests(const st_diff *diff, st_self_and_total *const sums[ST_SIDES],
                          double least_ns) {
  size_t tests = 1;
  for (size_t i = 0; i < diff->count; i++) {
    const st_self_and_total *before = &sums[ST_BEFORE][i], *after = &sums[ST_AFTER][i];
    bool is_leaf = before->self.ns == before->total.ns && after->self.ns == after->total.ns;
    tests += (double)ST_MAX(before->total.ns, after->total.ns) > least_ns;
    tests += (double)ST_MAX(before->self.ns, after->self.ns) > least_ns && !is_leaf;
  }
  return tests;
}

// A change in a function's own time is the cause, and comes before the callers that show it too.
static int by_importance(const void *left, const void *right, void *functions) {
  const st_function_change *changes[] = {(st_function_change *)functions + *(const uint32_t *)left,
                                         (st_function_change *)functions +
                                             *(const uint32_t *)right};
  int classes[2];
  uint64_t sizes[2];
  for (size_t i = 0; i < 2; i++) {
    classes[i] = changes[i]->self.significant ? 2 : changes[i]->total.significant;
    sizes[i] = difference(classes[i] == 1 ? changes[i]->total.ns : changes[i]->self.ns);
  }
  if (classes[0] != classes[1])
    return classes[1] - classes[0];
  if (sizes[0] != sizes[1])
    return sizes[0] < sizes[1] ? 1 : -1;
  return (changes[0] > changes[1]) - (changes[0] < changes[1]);
}

static void compare(st_diff *diff, st_self_and_total *const sums[ST_SIDES], yardstick *rule) {
  rule->least_ns = LEAST_SHARE * (double)ST_MAX(rule->all[ST_BEFORE].ns, rule->all[ST_AFTER].ns);
  rule->deviations =
      deviations_for(FALSE_ALARM_RATE / (double)count_tests(diff, sums, rule->least_ns));
  calibrate(rule, sums, diff->count);
  diff->all = judge(rule, &rule->all[ST_BEFORE], &rule->all[ST_AFTER]);
  for (uint32_t i = 0; i < diff->count; i++) {
    diff->functions[i] =
        (st_function_change){&diff->matching.matches.items[i],
                             judge(rule, &sums[ST_BEFORE][i].total, &sums[ST_AFTER][i].total),
                             judge(rule, &sums[ST_BEFORE][i].self, &sums[ST_AFTER][i].self)};
    diff->significant_count += st_is_significant(&diff->functions[i]);
    diff->order[i] = i;
  }
  qsort_r(diff->order, diff->count, sizeof *diff->order, by_importance, diff->functions);
}

static const char *measure_of(const stacktick_profile *profile) {
  return *profile->unit ? profile->unit : profile->wall ? "wall-clock time" : "CPU time";
}

stacktick_error st_diff_init(st_diff *diff, const stacktick_profile *const profiles[ST_SIDES],
                             double drift, stacktick_failure *failure) {
  *diff = (st_diff){.unit = profiles[ST_BEFORE]->unit};
  if (strcmp(measure_of(profiles[ST_BEFORE]), measure_of(profiles[ST_AFTER])) != 0)
    return st_fail(failure, STACKTICK_INVALID, "%s cannot be compared with %s",
                   measure_of(profiles[ST_BEFORE]), measure_of(profiles[ST_AFTER]));
  if (!st_matching_init(&diff->matching, profiles))
    return st_fail_no_memory(failure);
  diff->count = diff->matching.matches.count;
  diff->functions = st_table(diff->count, sizeof *diff->functions);
  diff->order = st_table(diff->count, sizeof *diff->order);
  yardstick rule = {.drift = drift};
  st_self_and_total *sums[ST_SIDES];
  for (int side = 0; side < ST_SIDES; side++)
    sums[side] = tally_side(diff, profiles[side], side, &rule.all[side]);
  bool sound = diff->functions && diff->order && sums[ST_BEFORE] && sums[ST_AFTER];
  if (sound)
    compare(diff, sums, &rule);
  free(sums[ST_BEFORE]);
  free(sums[ST_AFTER]);
  return sound ? STACKTICK_OK : st_fail_no_memory(failure);
}

void st_diff_deinit(st_diff *diff) {
  st_matching_deinit(&diff->matching);
  free(diff->functions);
  free(diff->order);
}
