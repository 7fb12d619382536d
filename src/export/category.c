#include "export/category.h"

#include <stdlib.h>

#include "profile/lookup.h"
#include "profile/names.h"

const char *st_category_name(unsigned category) {
  if (category < STACKTICK_LANGUAGE_COUNT)
    return st_language_names[category];
  if (category == ST_CATEGORY_WAITING)
    return "waiting";
  return st_state_names[category == ST_CATEGORY_COLLECTING ? STACKTICK_STATE_COLLECTING
                                                           : STACKTICK_STATE_COMPILING];
}

uint8_t *st_list_languages(const stacktick_profile *profile) {
  uint8_t *by_location = st_table(profile->location_count, 1);
  uint8_t *by_stack = by_location ? st_table(profile->stack_count, 1) : NULL;
  for (size_t i = 0; by_stack && i < profile->location_count; i++)
    by_location[i] = profile->functions[profile->locations[i].function].language;
  for (size_t i = 0; by_stack && i < profile->stack_count; i++)
    by_stack[i] = by_location[profile->stacks[i].location];
  free(by_location);
  return by_stack;
}

// Returns `otherwise` for a sample in no state worth showing.
static unsigned category_of_state(const stacktick_sample *sample, unsigned otherwise) {
  if (sample->flags & STACKTICK_SAMPLE_WAITING)
    return ST_CATEGORY_WAITING;
  if (sample->state == STACKTICK_STATE_COLLECTING)
    return ST_CATEGORY_COLLECTING;
  if (sample->state == STACKTICK_STATE_COMPILING)
    return ST_CATEGORY_COMPILING;
  return sample->flags & STACKTICK_SAMPLE_IN_KERNEL ? STACKTICK_LANGUAGE_KERNEL : otherwise;
}

unsigned st_category_of(const stacktick_profile *profile, const stacktick_sample *sample) {
  return category_of_state(sample,
                           profile->functions[st_function_at(profile, sample->stack)].language);
}

unsigned st_category_at(const stacktick_profile *profile, const uint8_t *languages, size_t index) {
  __builtin_prefetch(&languages[st_stack_ahead(profile, index + ST_FAR_AHEAD)]);
  return category_of_state(&profile->samples[index], languages[profile->samples[index].stack]);
}
