#include "report/namesakes.h"

#include <stdio.h>
#include <string.h>

#include "base/table.h"
#include "core/macros.h"

// What one profile has of a match.
typedef struct members {
  const stacktick_function *last; // by line
  bool scattered;                 // they begin in several places
} members;

typedef struct pairing {
  st_matching *matching;
  const stacktick_profile *const *profiles;
  members (*of_match)[ST_SIDES];
  st_map hashes[ST_SIDES];         // from a file to its row in `sources`
  st_pool places;                  // of the second profile's anonymous functions
  ST_VECTOR(uint32_t) new_matches; // by place; ST_ABSENT until it has a partner
} pairing;

typedef struct place {
  uint32_t match, line, column;
} place;

static uint64_t position_of(const stacktick_function *function) {
  return st_pair(function->line, function->column);
}

static bool list_members(pairing *job, int side) {
  const stacktick_profile *profile = job->profiles[side];
  for (size_t i = 0; i < profile->function_count; i++) {
    const stacktick_function *function = &profile->functions[i];
    members *known = &job->of_match[job->matching->match_of_function[side][i]][side];
    known->scattered |= known->last && position_of(known->last) != position_of(function);
    if (!known->last || known->last->line < function->line)
      known->last = function;
  }
  for (uint32_t i = 0; i < profile->source_count; i++)
    if (!st_map_set(&job->hashes[side], (uintptr_t)profile->sources[i].file, i))
      return false;
  return true;
}

// "(anonymous)", "f.<locals>.<lambda>", "main::operator()", "run::{{closure}}"
static bool needs_partner(const pairing *job, const stacktick_function *function, uint32_t match) {
  const members *sides = job->of_match[match];
  return (sides[ST_BEFORE].scattered || sides[ST_AFTER].scattered) && sides[ST_BEFORE].last &&
         sides[ST_AFTER].last && function->line && strpbrk(function->name, "(<{");
}

// Whether the match is one function in each profile, which shows how far its lines have moved.
static bool is_anchor(const members sides[ST_SIDES]) {
  return sides[ST_BEFORE].last && sides[ST_AFTER].last && sides[ST_BEFORE].last->line &&
         sides[ST_AFTER].last->line && !sides[ST_BEFORE].scattered && !sides[ST_AFTER].scattered;
}

static uint32_t shift_of(const members sides[ST_SIDES]) {
  return sides[ST_AFTER].last->line - sides[ST_BEFORE].last->line;
}

static bool is_same_text(const pairing *job, const members sides[ST_SIDES]) {
  uint64_t hashes[ST_SIDES];
  for (int side = 0; side < ST_SIDES; side++) {
    uint32_t row = st_map_get(&job->hashes[side], (uintptr_t)sides[side].last->file);
    if (row == ST_ABSENT)
      return false;
    hashes[side] = job->profiles[side]->sources[row].hash;
  }
  return hashes[ST_BEFORE] == hashes[ST_AFTER];
}

static uint32_t index_of(pairing *job, place wanted) {
  return st_pool_intern(&job->places, &wanted, sizeof wanted);
}

static bool list_places(pairing *job) {
  const stacktick_profile *after = job->profiles[ST_AFTER];
  for (size_t i = 0; i < after->function_count; i++) {
    const stacktick_function *function = &after->functions[i];
    uint32_t match = job->matching->match_of_function[ST_AFTER][i];
    if (!needs_partner(job, function, match))
      continue;
    uint32_t index = index_of(job, (place){match, function->line, function->column});
    if (index >= job->new_matches.count &&
        (index == ST_ABSENT || !ST_PUSH(&job->new_matches, ST_ABSENT)))
      return false;
  }
  return true;
}

static bool add_match(pairing *job, uint32_t at, const stacktick_function *function) {
  st_matching *matching = job->matching;
  const place *found = (const void *)job->places.list.items[at].bytes;
  char where[300];
  (void)snprintf(where, sizeof where, "%.255s:%u", basename(function->file), found->line);
  st_match row = {matching->matches.items[found->match].name,
                  st_pool_string(&matching->strings, where)};
  job->new_matches.items[at] = (uint32_t)matching->matches.count;
  return row.where && ST_PUSH(&matching->matches, row);
}

// `shifts` are those of the anchors above and below the function.
static bool find_partner(pairing *job, uint32_t index, const uint32_t shifts[2]) {
  const stacktick_function *function = &job->profiles[ST_BEFORE]->functions[index];
  uint32_t *match = &job->matching->match_of_function[ST_BEFORE][index], found[2];
  bool unmoved = is_same_text(job, job->of_match[*match]);
  for (size_t i = 0; i < 2; i++) {
    uint32_t line = function->line + (unmoved ? 0 : shifts[i]);
    if ((found[i] = index_of(job, (place){*match, line, function->column})) == ST_ABSENT)
      return false;
  }
  uint32_t at = ST_MIN(found[0], found[1]), other = ST_MAX(found[0], found[1]);
  if (at >= job->new_matches.count || (other != at && other < job->new_matches.count))
    return true;
  if (job->new_matches.items[at] == ST_ABSENT && !add_match(job, at, function))
    return false;
  *match = job->new_matches.items[at];
  return true;
}

static int by_place(const void *left, const void *right, void *functions) {
  const stacktick_function *a = (stacktick_function *)functions + *(const uint32_t *)left,
                           *b = (stacktick_function *)functions + *(const uint32_t *)right;
  return a->file != b->file ? strcmp(a->file, b->file) : (a->line > b->line) - (a->line < b->line);
}

// Goes down the first profile's files. With no anchor below it, a function moves at most as the
// last of its namesakes did.
static bool find_partners(pairing *job, uint32_t *order) {
  const stacktick_function *functions = job->profiles[ST_BEFORE]->functions;
  const uint32_t *matches = job->matching->match_of_function[ST_BEFORE];
  size_t count = job->profiles[ST_BEFORE]->function_count;
  for (uint32_t i = 0; i < count; i++)
    order[i] = i;
  qsort_r(order, count, sizeof *order, by_place, (void *)functions);
  uint32_t above = 0;
  for (size_t i = 0, below = 0; i < count; i++) {
    const stacktick_function *function = &functions[order[i]];
    const members *own = job->of_match[matches[order[i]]];
    above = is_anchor(own)                                        ? shift_of(own)
            : i && functions[order[i - 1]].file == function->file ? above
                                                                  : 0;
    if (!needs_partner(job, function, matches[order[i]]))
      continue;
    for (below = ST_MAX(below, i);
         below < count && !is_anchor(job->of_match[matches[order[below]]]);)
      below++;
    bool anchored = below < count && functions[order[below]].file == function->file;
    uint32_t shifts[] = {above, shift_of(anchored ? job->of_match[matches[order[below]]] : own)};
    if (!find_partner(job, order[i], shifts))
      return false;
  }
  return true;
}

static void move_partners(pairing *job) {
  const stacktick_profile *after = job->profiles[ST_AFTER];
  for (size_t i = 0; i < after->function_count; i++) {
    const stacktick_function *function = &after->functions[i];
    uint32_t *match = &job->matching->match_of_function[ST_AFTER][i];
    uint32_t at = needs_partner(job, function, *match)
                      ? index_of(job, (place){*match, function->line, function->column})
                      : ST_ABSENT;
    if (at != ST_ABSENT && job->new_matches.items[at] != ST_ABSENT)
      *match = job->new_matches.items[at];
  }
}

static bool drop_empty_matches(st_matching *matching, const stacktick_profile *const *profiles) {
  uint32_t *moved = st_table(matching->matches.count, sizeof *moved), count = 0;
  if (!moved)
    return false;
  for (int side = 0; side < ST_SIDES; side++)
    for (size_t i = 0; i < profiles[side]->function_count; i++)
      moved[matching->match_of_function[side][i]] = true;
  for (size_t i = 0; i < matching->matches.count; i++)
    if (moved[i])
      matching->matches.items[moved[i] = count++] = matching->matches.items[i];
  matching->matches.count = count;
  for (int side = 0; side < ST_SIDES; side++)
    for (size_t i = 0; i < profiles[side]->function_count; i++)
      matching->match_of_function[side][i] = moved[matching->match_of_function[side][i]];
  free(moved);
  return true;
}

bool st_pair_namesakes(st_matching *matching, const stacktick_profile *const profiles[ST_SIDES]) {
  pairing job = {matching, profiles, st_table(matching->matches.count, sizeof *job.of_match)};
  uint32_t *order = st_table(profiles[ST_BEFORE]->function_count, sizeof *order);
  bool sound = job.of_match && order && list_members(&job, ST_BEFORE) &&
               list_members(&job, ST_AFTER) && list_places(&job);
  if (sound && job.new_matches.count && (sound = find_partners(&job, order))) {
    move_partners(&job);
    sound = drop_empty_matches(matching, profiles);
  }
  free(order);
  free((void *)job.of_match);
  st_map_deinit(&job.hashes[ST_BEFORE]);
  st_map_deinit(&job.hashes[ST_AFTER]);
  st_pool_deinit(&job.places);
  ST_FREE(&job.new_matches);
  return sound;
}
