// What is called from each position of a source report.
#include <stdlib.h>

#include "core/macros.h"
#include "report/source_report.h"

// One frame, among those called from a position.
typedef struct call_site {
  uint32_t function, frame, end;
  uint64_t total_ns;
} call_site;

// What the position in hand knows of a function.
typedef struct callee {
  stacktick_source_call *call;
  uint32_t position, counted_up_to;
} callee;

static uint32_t calling_position(const st_owned_report *owned, const st_tally *tally,
                                 const bool *wanted, uint32_t frame) {
  uint32_t caller = tally->frames[frame].caller;
  uint32_t position = caller == STACKTICK_NO_INDEX
                          ? caller
                          : owned->position_of_location[tally->frames[caller].location];
  return position != STACKTICK_NO_INDEX && wanted[position] ? position : STACKTICK_NO_INDEX;
}

// Lists frames by their calling position, and leaves in `ends` where those of each end.
static call_site *list_sites(const st_owned_report *owned, const st_tally *tally,
                             const bool *wanted, uint32_t *ends) {
  for (uint32_t i = 0, position; i < tally->profile->stack_count; i++)
    if ((position = calling_position(owned, tally, wanted, i)) != STACKTICK_NO_INDEX)
      ends[position + 1]++;
  for (size_t i = 0; i < owned->position_count; i++)
    ends[i + 1] += ends[i];
  call_site *sites = st_table(ends[owned->position_count], sizeof *sites);
  for (uint32_t i = 0, position; sites && i < tally->profile->stack_count; i++)
    if ((position = calling_position(owned, tally, wanted, i)) != STACKTICK_NO_INDEX)
      sites[ends[position]++] = (call_site){st_frame_function(tally, i), i, tally->frames[i].end,
                                            st_frame_total(tally, i).ns};
  return sites;
}

static int by_falling_time(const void *left, const void *right) {
  const stacktick_source_call *a = left, *b = right;
  return a->total_ns != b->total_ns ? (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns)
                                    : (a->function > b->function) - (a->function < b->function);
}

static void add_up(st_owned_report *owned, const call_site *sites, const uint32_t *ends,
                   callee *callees) {
  stacktick_source_call *next = owned->calls;
  for (uint32_t position = 0, at = 0; position < owned->position_count; position++) {
    stacktick_source_call *first = next;
    for (; at < ends[position]; at++) {
      callee *known = &callees[sites[at].function];
      if (!known->call || known->position != position) {
        *known = (callee){next++, position};
        known->call->function = sites[at].function;
      }
      if (sites[at].frame >= known->counted_up_to) {
        known->call->total_ns += sites[at].total_ns;
        known->counted_up_to = sites[at].end;
      }
    }
    owned->positions[position].calls = first;
    owned->positions[position].call_count = (size_t)(next - first);
    qsort(first, (size_t)(next - first), sizeof *first, by_falling_time);
  }
}

bool st_source_report_find_calls(stacktick_source_report *report, const st_tally *tally,
                                 const st_ranked *rows, size_t count) {
  st_owned_report *owned = ST_CONTAINER_OF(report, st_owned_report, report);
  bool *wanted = st_table(owned->position_count, sizeof *wanted);
  uint32_t *ends = st_table(owned->position_count, sizeof *ends);
  callee *callees = st_table(tally->profile->function_count, sizeof *callees);
  for (size_t i = 0; wanted && i < (rows ? count : report->range_count); i++) {
    const stacktick_source_range *range = &report->ranges[rows ? rows[i].index : i];
    for (size_t j = 0; j < range->count; j++)
      wanted[&range->positions[j] - owned->positions] = true;
  }
  call_site *sites = wanted && ends && callees ? list_sites(owned, tally, wanted, ends) : NULL;
  if (sites && (owned->calls = st_table(ends[owned->position_count], sizeof *owned->calls)))
    add_up(owned, sites, ends, callees);
  free(sites);
  free(callees);
  free(ends);
  free(wanted);
  return owned->calls;
}
