// The builder's life, and the merging of its parts into one profile.
#include <string.h>

#include "base/failure.h"
#include "core/macros.h"
#include "profile/activity.h"
#include "profile/builder_state.h"
#include "profile/limits.h"

st_builder *st_builder_create(void) { return calloc(1, sizeof(st_builder)); }

static void drop_indexes(st_builder *builder) {
  st_pool_deinit(&builder->note_keys);
  st_pool_deinit(&builder->function_keys);
  st_map_deinit(&builder->locations_by_hash);
  st_pool_deinit(&builder->process_keys);
  st_pool_deinit(&builder->thread_keys);
  st_map_deinit(&builder->stacks.branches);
  st_map_deinit(&builder->sources_by_file);
}

void st_builder_destroy(st_builder *builder) {
  if (!builder)
    return;
  drop_indexes(builder);
  st_pool_deinit(&builder->strings);
  ST_FREE(&builder->parts);
  ST_FREE(&builder->notes);
  ST_FREE(&builder->sources);
  ST_FREE(&builder->functions);
  ST_FREE(&builder->locations);
  ST_FREE(&builder->stacks.nodes);
  ST_FREE(&builder->processes);
  ST_FREE(&builder->threads);
  ST_FREE(&builder->samples);
  free(builder);
}

void stacktick_profile_destroy(stacktick_profile *profile) {
  if (profile)
    st_builder_destroy(ST_CONTAINER_OF(profile, st_builder, profile));
}

static void add_time(st_builder *builder, uint64_t *sum, uint64_t more) {
  if (st_builder_is_within(builder, more <= ST_MAX_TIME_NS - *sum, "146 years of time"))
    *sum += more;
}

// What the parts do not agree on is unknown.
static void merge_text(st_builder *builder, const char **merged, const char *text) {
  text = st_builder_string(builder, text);
  *merged = !*merged || *merged == text ? text : st_builder_string(builder, "");
}

static size_t ended_sample_count(const st_builder *builder) {
  return builder->parts.count ? builder->parts.items[builder->parts.count - 1].sample_count : 0;
}

void st_builder_end_part(st_builder *builder, const st_part *part) {
  stacktick_profile *profile = &builder->profile;
  if (!builder->failure.code && builder->parts.count && profile->wall != part->wall)
    st_fail(&builder->failure, STACKTICK_INVALID,
            "wall-clock time and CPU time cannot be merged into one profile");
  const char *unit = st_builder_string(builder, part->unit);
  if (!builder->failure.code && builder->parts.count && profile->unit != unit)
    st_fail(&builder->failure, STACKTICK_INVALID, "%s and %s cannot be merged into one profile",
            *profile->unit ? profile->unit : "time", *unit ? unit : "time");
  if (!st_builder_is_within(builder,
                            ST_MAX(part->start_unix_ns, part->duration_ns) <= ST_MAX_TIME_NS,
                            "146 years of time"))
    return;
  profile->wall = part->wall;
  profile->unit = unit;
  profile->untimed |= part->untimed;
  profile->cut_off |= part->cut_off;
  profile->interval_ns = ST_MAX(profile->interval_ns, part->interval_ns);
  if (!profile->command || !*profile->command)
    profile->command = st_builder_string(builder, part->command);
  merge_text(builder, &profile->host, part->host);
  merge_text(builder, &profile->architecture, part->architecture);
  add_time(builder, &profile->cpu_ns, part->cpu_ns);
  builder->cpu_unknown |= !part->cpu_ns && builder->samples.count > ended_sample_count(builder);
  for (size_t cause = 0; cause < STACKTICK_LOSS_COUNT; cause++)
    profile->lost[cause] += part->lost[cause];
  st_ended_part ended = {part->start_unix_ns, part->duration_ns, builder->samples.count};
  st_builder_has_memory(builder, ST_PUSH(&builder->parts, ended));
}

// A part whose start is unknown begins with the earliest.
static void align_parts(st_builder *builder) {
  stacktick_profile *profile = &builder->profile;
  for (size_t i = 0; i < builder->parts.count; i++) {
    uint64_t start = builder->parts.items[i].start_unix_ns;
    if (start && (!profile->start_unix_ns || start < profile->start_unix_ns))
      profile->start_unix_ns = start;
  }
  uint64_t duration_ns = builder->latest_ns;
  for (size_t i = 0, at = 0; i < builder->parts.count;
       at = builder->parts.items[i++].sample_count) {
    const st_ended_part *part = &builder->parts.items[i];
    uint64_t delay = part->start_unix_ns ? part->start_unix_ns - profile->start_unix_ns : 0;
    duration_ns = ST_MAX(duration_ns, delay + part->duration_ns);
    builder->out_of_order |= delay != 0;
    for (; delay && at < part->sample_count; at++) {
      builder->samples.items[at].time_ns += delay;
      duration_ns = ST_MAX(duration_ns, builder->samples.items[at].time_ns);
    }
  }
  add_time(builder, &profile->duration_ns, duration_ns);
}

stacktick_error st_builder_finish(st_builder *builder, stacktick_profile **result,
                                  stacktick_failure *failure) {
  stacktick_profile *profile = &builder->profile;
  if (!builder->parts.count || builder->samples.count > ended_sample_count(builder))
    st_builder_end_part(builder, &(st_part){.wall = profile->wall, .unit = profile->unit});
  if (!builder->failure.code && !builder->is_copy)
    st_builder_find_activity(builder);
  drop_indexes(builder);
  if (!builder->failure.code) {
    align_parts(builder);
    if (builder->out_of_order)
      st_builder_has_memory(builder,
                            st_sort_samples(builder->samples.items, builder->samples.count));
  }
  stacktick_error error = builder->failure.code;
  *result = error ? NULL : profile;
  if (error) {
    if (failure)
      *failure = builder->failure;
    st_builder_destroy(builder);
    return error;
  }
  profile->cpu_ns = builder->cpu_unknown ? 0 : profile->cpu_ns;
#define PUBLISH(table, size)                                                                       \
  (profile->table = builder->table.items, profile->size = builder->table.count)
  PUBLISH(notes, note_count);
  PUBLISH(sources, source_count);
  PUBLISH(functions, function_count);
  PUBLISH(locations, location_count);
  PUBLISH(processes, process_count);
  PUBLISH(threads, thread_count);
  PUBLISH(samples, sample_count);
  profile->stacks = builder->stacks.nodes.items;
  profile->stack_count = builder->stacks.nodes.count;
  return STACKTICK_OK;
}
