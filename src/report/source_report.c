#include "report/source_report.h"

#include <string.h>

#include "base/failure.h"
#include "base/map.h"
#include "base/vector.h"
#include "core/macros.h"
#include "profile/filter.h"
#include "profile/pattern.h"

typedef struct sorted_location {
  uint32_t line, column;
  uint32_t index;
  const char *file;
  bool foreign; // is not in the function's own file
} sorted_location;

typedef struct reporting {
  const stacktick_profile *profile;
  st_owned_report *owned;
  const st_tally *tally;
  bool *chosen_functions, *chosen_locations;
} reporting;

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_position(const void *left, const void *right) {
  const sorted_location *a = left, *b = right;
  if (a->file != b->file)
    return a->foreign != b->foreign ? COMPARE(a->foreign, b->foreign) : strcmp(a->file, b->file);
  return COMPARE(st_pair(a->line, a->column), st_pair(b->line, b->column));
}

// Numbers the distinct positions of one function in their order.
static void number_positions(st_owned_report *owned, sorted_location *sorted, size_t count,
                             stacktick_source_range *range) {
  qsort(sorted, count, sizeof *sorted, by_position);
  for (size_t i = 0; i < count; i++) {
    if (!i || by_position(&sorted[i - 1], &sorted[i])) {
      owned->positions[owned->position_count++] =
          (stacktick_source_position){sorted[i].file, sorted[i].line, sorted[i].column};
      range->count++;
    }
    owned->position_of_location[sorted[i].index] = (uint32_t)owned->position_count - 1;
  }
}

static bool list_positions(reporting *job, bool by_line) {
  const stacktick_profile *profile = job->profile;
  sorted_location *sorted = st_table(profile->location_count, sizeof *sorted);
  uint32_t *ends = st_table(profile->function_count, sizeof *ends); // of each one's in `sorted`
  bool sound = sorted && ends;
  for (size_t i = 0; sound && i < profile->location_count; i++)
    ends[profile->locations[i].function + 1]++;
  for (size_t i = 0; sound && i < profile->function_count; i++)
    ends[i + 1] += ends[i];
  for (uint32_t i = 0; sound && i < profile->location_count; i++) {
    const stacktick_location *location = &profile->locations[i];
    sorted[ends[location->function]++] = (sorted_location){
        location->line, by_line || !location->line ? 0 : location->column, i, location->file,
        location->file != profile->functions[location->function].file};
  }
  for (size_t i = 0, start = 0; sound && i < profile->function_count; start = ends[i++])
    number_positions(job->owned, sorted + start, ends[i] - start, &job->owned->ranges[i]);
  free(sorted);
  free(ends);
  return sound;
}

typedef struct position_ticks {
  uint64_t self_ns, total_ns, inclusive_ns;
  uint32_t exclusive, inclusive;
  uint32_t counted_up_to; // frames before this one are in the total already
} position_ticks;

// A frame on the way to the one in hand.
typedef struct open_frame {
  uint32_t end, function;
  uint32_t outer; // 1 + the position of the nearest caller with this function, or 0
} open_frame;

static void count_frame(const st_tally *tally, uint32_t frame, position_ticks *own,
                        position_ticks *outer) {
  st_amount self = st_frame_self(tally, frame), total = st_frame_total(tally, frame);
  own->self_ns += self.ns;
  own->exclusive += self.samples;
  if (frame >= own->counted_up_to) {
    own->total_ns += total.ns;
    own->counted_up_to = tally->frames[frame].end;
  }
  own->inclusive_ns += total.ns;
  own->inclusive += total.samples;
  if (outer) {
    outer->inclusive_ns -= total.ns;
    outer->inclusive -= total.samples;
  }
}

// `innermost` has, for each function, what a further frame of it would have for `outer`.
static bool walk(reporting *job, position_ticks *ticks, uint32_t *innermost) {
  const st_tally *tally = job->tally;
  const uint32_t *positions = job->owned->position_of_location;
  ST_VECTOR(open_frame) path = {0};
  bool sound = true;
  for (uint32_t i = 0; sound && i < job->profile->stack_count; i++) {
    uint32_t far = st_location_ahead(tally, i + ST_FAR_AHEAD);
    __builtin_prefetch(&positions[far]);
    __builtin_prefetch(&tally->function_of_location[far]);
    __builtin_prefetch(&ticks[positions[st_location_ahead(tally, i + ST_AHEAD)]].inclusive_ns);
    for (; path.count && path.items[path.count - 1].end <= i; path.count--)
      innermost[path.items[path.count - 1].function] = path.items[path.count - 1].outer;
    uint32_t function = st_frame_function(tally, i), outer = innermost[function];
    uint32_t position = positions[tally->frames[i].location];
    count_frame(tally, i, &ticks[position], outer ? &ticks[outer - 1] : NULL);
    innermost[function] = position + 1;
    sound = ST_PUSH(&path, (open_frame){tally->frames[i].end, function, outer});
  }
  ST_FREE(&path);
  return sound;
}

static bool count_ticks(reporting *job) {
  st_owned_report *owned = job->owned;
  position_ticks *ticks = st_table(owned->position_count, sizeof *ticks);
  uint32_t *innermost = st_table(job->profile->function_count, sizeof *innermost);
  bool sound = ticks && innermost && walk(job, ticks, innermost);
  for (size_t i = 0; sound && i < owned->position_count; i++) {
    owned->positions[i].self_ns = ticks[i].self_ns;
    owned->positions[i].total_ns = ticks[i].total_ns;
    owned->positions[i].inclusive_ns = ticks[i].inclusive_ns;
    owned->exclusive_ticks[i] = ticks[i].exclusive;
    owned->inclusive_ticks[i] = ticks[i].inclusive;
  }
  free(ticks);
  free(innermost);
  return sound;
}

// Closes the gaps left by the functions and positions that have no samples, or were not asked for.
static bool keep_sampled(reporting *job) {
  st_owned_report *owned = job->owned;
  uint32_t *moved = st_table(owned->position_count, sizeof *moved); // 1 + the new index, or 0
  if (!moved)
    return false;
  size_t from = 0, to = 0;
  for (uint32_t function = 0; function < job->profile->function_count; function++) {
    stacktick_source_range range = {function, .positions = owned->positions + to,
                                    .exclusive_ticks = owned->exclusive_ticks + to,
                                    .inclusive_ticks = owned->inclusive_ticks + to};
    for (size_t end = from + owned->ranges[function].count; from < end; from++) {
      if (!job->chosen_functions[function] ||
          !(owned->positions[from].total_ns || owned->inclusive_ticks[from]))
        continue;
      moved[from] = to + 1;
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
  for (size_t i = 0; i < job->profile->location_count; i++)
    owned->position_of_location[i] = moved[owned->position_of_location[i]] - 1;
  owned->position_count = to;
  free(moved);
  return true;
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

stacktick_source_report *st_source_report_create(const st_tally *tally, const char *function,
                                                 const char *file, unsigned flags) {
  const stacktick_profile *profile = tally->profile;
  st_owned_report *owned = malloc(sizeof *owned);
  if (!owned)
    return NULL;
  size_t room = profile->location_count;
  *owned = (st_owned_report){.ranges = st_table(profile->function_count, sizeof *owned->ranges),
                             .positions = st_table(room, sizeof *owned->positions),
                             .position_of_location = st_table(room, sizeof(uint32_t)),
                             .exclusive_ticks = st_table(room, sizeof(uint64_t)),
                             .inclusive_ticks = st_table(room, sizeof(uint64_t))};
  owned->report = (stacktick_source_report){profile, owned->ranges};
  reporting job = {profile, owned, tally, st_table(2 * profile->function_count, 1),
                   st_table(room, 1)};
  bool sound = owned->ranges && owned->positions && owned->position_of_location &&
               owned->exclusive_ticks && owned->inclusive_ticks && job.chosen_functions &&
               job.chosen_locations && list_positions(&job, flags & STACKTICK_SOURCE_BY_LINE) &&
               count_ticks(&job);
  if (sound) {
    choose_functions(&job, function, file);
    sound = keep_sampled(&job);
    qsort_r(owned->ranges, owned->report.range_count, sizeof *owned->ranges, by_declaration,
            (void *)profile->functions);
  }
  free(job.chosen_functions);
  free(job.chosen_locations);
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
  st_tally tally;
  if (st_tally_init(&tally, filtered ? filtered : profile))
    *report = st_source_report_create(&tally, known.function, known.file, flags);
  bool sound = *report && st_source_report_find_calls(*report, &tally, NULL, 0);
  st_tally_deinit(&tally);
  if (!sound) {
    stacktick_source_report_destroy(*report);
    *report = NULL;
    stacktick_profile_destroy(filtered);
    return st_fail_no_memory(failure);
  }
  ST_CONTAINER_OF(*report, st_owned_report, report)->filtered = filtered;
  return STACKTICK_OK;
}

void stacktick_source_report_destroy(stacktick_source_report *report) {
  if (!report)
    return;
  st_owned_report *owned = ST_CONTAINER_OF(report, st_owned_report, report);
  stacktick_profile_destroy(owned->filtered);
  free(owned->ranges);
  free(owned->positions);
  free(owned->position_of_location);
  free(owned->calls);
  free(owned->exclusive_ticks);
  free(owned->inclusive_ticks);
  free(owned);
}
