#include "export/export.h"

#include <string.h>
#include <strings.h>

#include "core/macros.h"
#include "profile/destination.h"

static stacktick_error export_own(const st_export *job, stacktick_failure *failure) {
  return st_profile_write(job->profile, fileno(job->out), "the profile", failure);
}

const st_export_format st_export_formats[] = {
    {"folded", {".folded", ".collapsed"}, "stacks for flamegraph.pl", st_export_folded},
    {"firefox",
     {".firefox.json"},
     "the Firefox Profiler",
     st_export_firefox,
     .folds_dispatch = true},
    {"cpuprofile",
     {".cpuprofile"},
     "Chrome DevTools and VS Code, as one thread",
     st_export_cpuprofile,
     .folds_dispatch = true},
    {"trace",
     {".trace.json", ".trace"},
     "Chrome DevTools, with threads",
     st_export_trace,
     .folds_dispatch = true},
    {"pprof",
     {".pprof", ".pb.gz", ".pprof.gz"},
     "go tool pprof",
     st_export_pprof,
     true,
     .folds_dispatch = true},
    {"speedscope",
     {".speedscope.json", ".speedscope"},
     "speedscope",
     st_export_speedscope,
     .folds_dispatch = true},
    {"v8log", {".v8log", "v8.log"}, "node --prof-process", st_export_v8log, .folds_dispatch = true},
    {"source-report",
     {".source-report.json"},
     "ticks by source position, as Dart gives",
     st_export_source_report,
     .folds_dispatch = true},
    {"stacktick",
     {".profile"},
     "our own, to keep a merge or a selection",
     export_own,
     true,
     .keeps_polled = true},
    {NULL},
};

const st_export_format *st_export_format_named(const char *name) {
  for (const st_export_format *format = st_export_formats; format->name; format++)
    if (strcmp(format->name, name) == 0)
      return format;
  return NULL;
}

const st_export_format *st_export_format_for_path(const char *path) {
  const st_export_format *best = NULL;
  size_t size = strlen(path), longest = 0;
  for (const st_export_format *format = st_export_formats; format->name; format++) {
    for (size_t i = 0; i < ST_COUNT(format->suffixes) && format->suffixes[i]; i++) {
      size_t suffix = strlen(format->suffixes[i]);
      if (suffix > longest && suffix <= size &&
          strcasecmp(path + size - suffix, format->suffixes[i]) == 0) {
        best = format;
        longest = suffix;
      }
    }
  }
  return best;
}
