#include "report/source_report.h"

#include <string.h>

#include "base/failure.h"
#include "base/map.h"
#include "base/vector.h"
#include "core/macros.h"
#include "profile/filter.h"
#include "profile/pattern.h"
#include "report/tally.h"

typedef struct owned_report {
  stacktick_source_report report;
  stacktick_profile *filtered;
  stacktick_source_range *ranges;
  stacktick_source_position *positions;
  stacktick_source_call *calls;
  uint64_t *exclusive_ticks, *inclusive_ticks;
} owned_report;

typedef struct sorted_location {
  uint32_t function, line, column;
  uint32_t index;
  const char *file;
  bool foreign; // is not in the function's own file
} sorted_location;

typedef struct reporting {
  const stacktick_profile *profile;
  owned_report *owned;
  st_tally tally;
  bool *chosen_functions, *chosen_locations;
  uint32_t *position_of_location;
  size_t position_count;
} reporting;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_position(const void *left, const void *right) {
  const sorted_location *a = left, *b = right;
  if (a->function != b->function)
    return COMPARE(a->function, b->function);
  if (a->file != b->file)
    return a->foreign != b->foreign ? COMPARE(a->foreign, b->foreign) : strcmp(a->file, b->file);
  return COMPARE(st_pair(a->line, a->column), st_pair(b->line, b->column));
}

// Numbers the distinct positions in their order, and gives each function its range.
static bool list_positions(reporting *job, bool by_line) {
  const stacktick_profile *profile = job->profile;
  owned_report *owned = job->owned;
  sorted_location *sorted = calloc(profile->location_count + 1, sizeof *sorted);
  if (!sorted)
    return false;
  for (uint32_t i = 0; i < profile->location_count; i++) {
    const stacktick_location *location = &profile->locations[i];
    sorted[i] = (sorted_location){location->function,
                                  location->line,
                                  by_line || !location->line ? 0 : location->column,
                                  i,
                                  location->file,
                                  location->file != profile->functions[location->function].file};
  }
  qsort(sorted, profile->location_count, sizeof *sorted, by_position);
  for (size_t i = 0; i < profile->location_count; i++) {
    if (!i || by_position(&sorted[i - 1], &sorted[i])) {
      owned->positions[job->position_count++] =
          (stacktick_source_position){sorted[i].file, sorted[i].line, sorted[i].column};
      owned->ranges[sorted[i].function].count++;
    }
    job->position_of_location[sorted[i].index] = (uint32_t)job->position_count - 1;
  }
  free(sorted);
  return true;
}

static bool count_ticks(reporting *job) {
  owned_report *owned = job->owned;
  st_self_and_total *sums = st_tally_by_key(
      &job->tally, (st_keys){job->position_of_location, .count = job->position_count});
  st_amount *innermost = st_tally_innermost(&job->tally);
  bool sound = sums && innermost;
  for (size_t i = 0; sound && i < job->position_count; i++) {
    owned->positions[i].self_ns = sums[i].self.ns;
    owned->positions[i].total_ns = sums[i].total.ns;
    owned->exclusive_ticks[i] = sums[i].self.samples;
  }
  for (size_t i = 0; sound && i < job->profile->stack_count; i++) {
    uint32_t position = job->position_of_location[job->profile->stacks[i].location];
    owned->positions[position].inclusive_ns += innermost[i].ns;
    owned->inclusive_ticks[position] += innermost[i].samples;
  }
  free(sums);
  free(innermost);
  return sound;
}

static int by_falling_time(const void *left, const void *right) {
  const stacktick_source_call *a = left, *b = right;
  return a->total_ns != b->total_ns ? COMPARE(b->total_ns, a->total_ns)
                                    : COMPARE(a->function, b->function);
}

// `calls` maps a position and a callee to an index into `sums`.
static void list_calls(reporting *job, const st_map *calls, const st_self_and_total *sums) {
  stacktick_source_position *positions = job->owned->positions;
  for (size_t i = 0; i < calls->capacity; i++)
    if (calls->entries[i].value != ST_ABSENT)
      positions[calls->entries[i].key >> 32].call_count++;
  stacktick_source_call *end = job->owned->calls;
  for (size_t i = 0; i < job->position_count; i++)
    positions[i].calls = end += positions[i].call_count;
  for (size_t i = 0; i < calls->capacity; i++) {
    st_map_entry call = calls->entries[i];
    if (call.value != ST_ABSENT)
      *(stacktick_source_call *)--positions[call.key >> 32].calls =
          (stacktick_source_call){(uint32_t)call.key, sums[call.value].total.ns};
  }
  for (size_t i = 0; i < job->position_count; i++)
    qsort((void *)positions[i].calls, positions[i].call_count, sizeof *end, by_falling_time);
}

static bool find_calls(reporting *job) {
  const stacktick_profile *profile = job->profile;
  st_map calls = {0};
  uint32_t *call_of_stack = calloc(profile->stack_count + 1, sizeof *call_of_stack); // 0 for none
  bool sound = call_of_stack;
  for (uint32_t i = 0; i < profile->stack_count && sound; i++) {
    uint32_t caller = profile->stacks[i].caller;
    if (caller == STACKTICK_NO_INDEX)
      continue;
    uint32_t position = job->position_of_location[profile->stacks[caller].location];
    call_of_stack[i] = st_map_intern(&calls, st_pair(position, st_function_at(profile, i)),
                                     (uint32_t)calls.count + 1);
    sound = call_of_stack[i] != ST_ABSENT;
  }
  st_self_and_total *sums =
      sound ? st_tally_by_key(&job->tally,
                              (st_keys){.of_stack = call_of_stack, .count = calls.count + 1})
            : NULL;
  job->owned->calls = sums ? calloc(calls.count + 1, sizeof *job->owned->calls) : NULL;
  if (job->owned->calls)
    list_calls(job, &calls, sums);
  st_map_deinit(&calls);
  free(call_of_stack);
  free(sums);
  return job->owned->calls;
}

// Closes the gaps left by the functions and positions that have no samples, or were not asked for.
static void keep_sampled(reporting *job) {
  owned_report *owned = job->owned;
  size_t from = 0, to = 0;
  for (uint32_t function = 0; function < job->profile->function_count; function++) {
    stacktick_source_range range = {function, .positions = owned->positions + to,
                                    .exclusive_ticks = owned->exclusive_ticks + to,
                                    .inclusive_ticks = owned->inclusive_ticks + to};
    for (size_t end = from + owned->ranges[function].count; from < end; from++) {
      if (!job->chosen_functions[function] ||
          !(owned->positions[from].total_ns || owned->inclusive_ticks[from]))
        continue;
      range.count++;
      range.self_ns += owned->positions[from].self_ns;
      range.total_ns += owned->positions[from].inclusive_ns;
      owned->positions[to] = owned->positions[from];
      owned->exclusive_ticks[to] = owned->exclusive_ticks[from];
      owned->inclusive_ticks[to++] = owned->inclusive_ticks[from];
    }
    if (range.count)
      owned->ranges[owned->report.range_count++] = range;
  }
}

static int by_declaration(const void *left, const void *right, void *functions) {
  uint32_t first = ((const stacktick_source_range *)left)->function;
  uint32_t second = ((const stacktick_source_range *)right)->function;
  const stacktick_function *a = (const stacktick_function *)functions + first,
                           *b = (const stacktick_function *)functions + second;
  return a->file != b->file ? strcmp(a->file, b->file)
                            : COMPARE(st_pair(a->line, first), st_pair(b->line, second));
}

static void choose_functions(reporting *job, const char *function, const char *file) {
  const stacktick_profile *profile = job->profile;
  bool *in_file = job->chosen_functions + profile->function_count;
  if (function)
    st_select_functions(profile, function, job->chosen_functions);
  else // not the pattern "*", which best fits an operator of that name
    memset(job->chosen_functions, true, profile->function_count);
  if (!file)
    return;
  st_select_files(profile, file, job->chosen_locations);
  for (size_t i = 0; i < profile->location_count; i++)
    in_file[profile->locations[i].function] |= job->chosen_locations[i];
  for (size_t i = 0; i < profile->function_count; i++)
    job->chosen_functions[i] &= in_file[i];
}

stacktick_source_report *st_source_report_create(const stacktick_profile *profile,
                                                 const char *function, const char *file,
                                                 unsigned flags) {
  owned_report *owned = malloc(sizeof *owned);
  if (!owned)
    return NULL;
  size_t room = profile->location_count + 1;
  *owned = (owned_report){.ranges = calloc(profile->function_count + 1, sizeof *owned->ranges),
                          .positions = calloc(room, sizeof *owned->positions),
                          .exclusive_ticks = calloc(room, sizeof(uint64_t)),
                          .inclusive_ticks = calloc(room, sizeof(uint64_t))};
  owned->report = (stacktick_source_report){profile, owned->ranges};
  reporting job = {profile, owned, .chosen_functions = calloc(2 * profile->function_count + 1, 1),
                   .chosen_locations = calloc(room, 1),
                   .position_of_location = calloc(room, sizeof(uint32_t))};
  bool sound = owned->ranges && owned->positions && owned->exclusive_ticks &&
               owned->inclusive_ticks && job.chosen_functions && job.chosen_locations &&
               job.position_of_location && st_tally_init(&job.tally, profile) &&
               list_positions(&job, flags & STACKTICK_SOURCE_BY_LINE) && count_ticks(&job) &&
               find_calls(&job);
  if (sound) {
    choose_functions(&job, function, file);
    keep_sampled(&job);
    qsort_r(owned->ranges, owned->report.range_count, sizeof *owned->ranges, by_declaration,
            (void *)profile->functions);
  }
  st_tally_deinit(&job.tally);
  free(job.chosen_functions);
  free(job.chosen_locations);
  free(job.position_of_location);
  if (sound)
    return &owned->report;
  stacktick_source_report_destroy(&owned->report);
  return NULL;
}

stacktick_error stacktick_source_report_create(const stacktick_profile *profile,
                                               const stacktick_filter *filter, unsigned flags,
                                               stacktick_source_report **report,
                                               stacktick_failure *failure) {
  *report = NULL;
  stacktick_filter known = st_filter_as_known(filter);
  stacktick_profile *filtered;
  stacktick_error error = st_filter_if_needed(profile, &known, &filtered, failure);
  if (error)
    return error;
  *report =
      st_source_report_create(filtered ? filtered : profile, known.function, known.file, flags);
  if (!*report) {
    stacktick_profile_destroy(filtered);
    return st_fail_no_memory(failure);
  }
  ST_CONTAINER_OF(*report, owned_report, report)->filtered = filtered;
  return STACKTICK_OK;
}

void stacktick_source_report_destroy(stacktick_source_report *report) {
  if (!report)
    return;
  owned_report *owned = ST_CONTAINER_OF(report, owned_report, report);
  stacktick_profile_destroy(owned->filtered);
  free(owned->ranges);
  free(owned->positions);
  free(owned->calls);
  free(owned->exclusive_ticks);
  free(owned->inclusive_ticks);
  free(owned);
}
