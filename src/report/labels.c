#include "report/labels.h"

#include <limits.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/map.h"
#include "base/table.h"
#include "core/macros.h"
#include "profile/dispatch.h"

enum { LABEL_SIZE = PATH_MAX };

static void write_label(char text[LABEL_SIZE], const stacktick_function *function, st_label label) {
  bool full = label == ST_LABEL_FULL;
  char line[16] = "", column[16] = "";
  if (function->line && label >= ST_LABEL_LINE)
    (void)snprintf(line, sizeof line, ":%u", function->line);
  if (function->line && function->column && full)
    (void)snprintf(column, sizeof column, ":%u", function->column);
  const char *file = full ? function->file : label == ST_LABEL_LINE ? basename(function->file) : "";
  const char *module = full || label == ST_LABEL_MODULE ? function->module : "";
  (void)snprintf(text, LABEL_SIZE, "%s%s%s%s%s", file, line, column,
                 *module && (*file || *line) ? " in " : "", module);
}

// Returns 0 for a label that says nothing.
static uint64_t appearance(const stacktick_function *function, st_label label) {
  if (label == ST_LABEL_NONE)
    return (uintptr_t)function->name;
  char text[LABEL_SIZE];
  write_label(text, function, label);
  return *text ? XXH3_64bits_withSeed(text, strlen(text), (uintptr_t)function->name) : 0;
}

// Gives the next label to those that this one does not tell apart.
static bool raise_clashes(const stacktick_profile *profile, st_label label, st_label *labels) {
  st_map seen = {0};
  uint32_t first = 0;
  for (uint32_t i = 0; i < profile->function_count && first != ST_ABSENT; i++) {
    if (labels[i] != label)
      continue;
    uint64_t key = appearance(&profile->functions[i], label);
    first = st_map_intern(&seen, key, i);
    if (first < i || (first == i && !key))
      labels[first] = labels[i] = label + 1;
  }
  st_map_deinit(&seen);
  return first != ST_ABSENT;
}

st_label *st_choose_labels(const stacktick_profile *profile) {
  st_label *labels = st_table(profile->function_count, sizeof *labels);
  if (!labels)
    return NULL;
  // A name such as "(anonymous)" or "<lambda>" says nothing, even when it is the only one.
  for (size_t i = 0; i < profile->function_count; i++) {
    const stacktick_function *function = &profile->functions[i];
    if (st_is_managed(function) && strchr("(<", function->name[0]))
      labels[i] = ST_LABEL_LINE;
  }
  for (st_label label = ST_LABEL_NONE; label < ST_LABEL_FULL; label++) {
    if (!raise_clashes(profile, label, labels)) {
      free(labels);
      return NULL;
    }
  }
  return labels;
}

void st_print_function(st_printer *printer, const stacktick_function *function, st_label label,
                       size_t reserved) {
  enum { MOST_FOR_LABEL = 30 };
  char text[LABEL_SIZE];
  write_label(text, function, label);
  st_style style = function->flags & STACKTICK_FUNCTION_CUT_SHORT ? ST_WARM
                   : st_is_managed(function)                      ? ST_MANAGED
                                                                  : ST_PLAIN;
  st_print_name(printer, style, *function->name ? function->name : "[unknown]",
                reserved + (*text ? 2 + ST_MIN(st_text_width(text), MOST_FOR_LABEL) : 0));
  if (*text) {
    st_print(printer, ST_PLAIN, "  ");
    st_print_name(printer, ST_DIM, text, reserved);
  }
}
