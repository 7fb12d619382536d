// Source text with time in the margin.
#pragma once

#include "profile/source_text.h"
#include "report/report.h"

typedef struct st_listing {
  const st_report *report;
  st_source_finder finder;
  size_t context;     // lines around each hot one
  double least_share; // of its function, for a line to be hot
  bool any_source;    // shows text that may not be what ran
  bool said_how_to_find, said_how_to_force;
} st_listing;

// `range` has one position for each line. Returns false if memory runs out.
bool st_print_listing(st_listing *listing, const stacktick_source_range *range);
