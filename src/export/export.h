// The export formats. To add one, declare its function here and add a row to export.c.
#pragma once

#include <stacktick/profile.h>
#include <stdio.h>

typedef struct st_export {
  const stacktick_profile *profile;  // already filtered: write all of it
  FILE *out;                         // may be a pipe. The caller checks it for errors
  const char *const *source_folders; // where else to look for sources; ends with NULL, or is NULL
  const stacktick_filter *filter;    // what was applied, or NULL
} st_export;

typedef stacktick_error st_export_function(const st_export *job, stacktick_failure *failure);

typedef struct st_export_format {
  const char *name;
  const char *suffixes[4]; // of file names that imply it; the longest match of all formats wins
  const char *description; // a few words for --help
  st_export_function *write;
  bool binary;         // is never written to a terminal
  bool folds_dispatch; // by default, gets the profile without interpreters' own frames
  bool keeps_polled;   // it marks polled threads, so they can stay without adding to its totals
} st_export_format;

// Ends with a row whose name is NULL.
extern const st_export_format st_export_formats[];

// NULL if there is none.
const st_export_format *st_export_format_named(const char *name);
const st_export_format *st_export_format_for_path(const char *path);

st_export_function st_export_folded;
st_export_function st_export_firefox;
st_export_function st_export_cpuprofile;
st_export_function st_export_trace;
st_export_function st_export_pprof;
st_export_function st_export_speedscope;
st_export_function st_export_v8log;
st_export_function st_export_source_report;
