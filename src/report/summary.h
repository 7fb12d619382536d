// The few lines that say how far to trust a profile.
#pragma once

#include "format/trust.h"
#include "report/printer.h"

// Returns false if memory runs out.
bool st_profile_trust(const stacktick_profile *profile, st_trust *trust);

// A line of totals, which ends with "in `path`" unless that is NULL; a line of shares; and a line
// that begins with "!" for each thing that is poor.
void st_print_summary(st_printer *printer, const st_trust *trust, const char *path);
