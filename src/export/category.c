#include "export/category.h"

#include "profile/names.h"

const char *st_category_name(unsigned category) {
  if (category < STACKTICK_LANGUAGE_COUNT)
    return st_language_names[category];
  if (category == ST_CATEGORY_WAITING)
    return "waiting";
  return st_state_names[category == ST_CATEGORY_COLLECTING ? STACKTICK_STATE_COLLECTING
                                                           : STACKTICK_STATE_COMPILING];
}

unsigned st_category_of(const stacktick_profile *profile, const stacktick_sample *sample) {
  if (sample->flags & STACKTICK_SAMPLE_WAITING)
    return ST_CATEGORY_WAITING;
  if (sample->state == STACKTICK_STATE_COLLECTING)
    return ST_CATEGORY_COLLECTING;
  if (sample->state == STACKTICK_STATE_COMPILING)
    return ST_CATEGORY_COMPILING;
  if (sample->flags & STACKTICK_SAMPLE_IN_KERNEL)
    return STACKTICK_LANGUAGE_KERNEL;
  uint32_t location = profile->stacks[sample->stack].location;
  return profile->functions[profile->locations[location].function].language;
}
