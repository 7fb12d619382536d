// The patterns by which users name things; see stacktick_filter. Each function sets `selected` for
// all rows of its table, and returns whether it selected any.
#pragma once

#include <stacktick/profile.h>

bool st_select_processes(const stacktick_profile *profile, const char *pattern, bool *selected);
bool st_select_threads(const stacktick_profile *profile, const char *pattern, bool *selected);
bool st_select_functions(const stacktick_profile *profile, const char *pattern, bool *selected);

// Selects locations.
bool st_select_files(const stacktick_profile *profile, const char *pattern, bool *selected);

// Whether the pattern fits some source file better than it fits any function.
bool st_names_a_file(const stacktick_profile *profile, const char *pattern);
