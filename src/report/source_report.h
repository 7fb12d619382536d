#pragma once

#include <stacktick/profile.h>

// Like stacktick_source_report_create(), for a profile that is filtered already. The patterns
// choose the ranges, and may be NULL. Returns NULL if memory runs out.
stacktick_source_report *st_source_report_create(const stacktick_profile *profile,
                                                 const char *function, const char *file,
                                                 unsigned flags);
