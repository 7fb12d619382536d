// What a frame is coloured by: its language, unless it is the innermost frame of a sample that was
// taken in a state worth showing.
#pragma once

#include <stacktick/profile.h>

// Those below these are the values of stacktick_language.
enum {
  ST_CATEGORY_COLLECTING = STACKTICK_LANGUAGE_COUNT,
  ST_CATEGORY_COMPILING,
  ST_CATEGORY_WAITING,
  ST_CATEGORY_COUNT
};

const char *st_category_name(unsigned category);

// The category of a sample's innermost frame.
unsigned st_category_of(const stacktick_profile *profile, const stacktick_sample *sample);

// The language of each stack's innermost frame. The caller frees it. NULL if memory runs out.
uint8_t *st_list_languages(const stacktick_profile *profile);

// Like st_category_of(), and faster in a loop over all samples.
unsigned st_category_at(const stacktick_profile *profile, const uint8_t *languages, size_t index);
