#include "report/labels.h"

#include <limits.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/map.h"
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

// Raises the label of all the functions with a name, if two of them still look the same.
static bool raise_clashes(const stacktick_profile *profile, st_label label, st_label *labels) {
  st_map seen = {0}, clashing_names = {0};
  bool sound = true;
  for (uint32_t i = 0; i < profile->function_count && sound; i++) {
    if (labels[i] != label)
      continue;
    uint64_t name = (uintptr_t)profile->functions[i].name, key = name;
    if (label != ST_LABEL_NONE) {
      char text[LABEL_SIZE];
      write_label(text, &profile->functions[i], label);
      key = XXH3_64bits_withSeed(text, strlen(text), name);
    }
    uint32_t first = st_map_intern(&seen, key, i);
    sound = first == i || (first != ST_ABSENT && st_map_set(&clashing_names, name, 0));
  }
  for (size_t i = 0; i < profile->function_count; i++)
    if (st_map_get(&clashing_names, (uintptr_t)profile->functions[i].name) != ST_ABSENT)
      labels[i] = label + 1;
  st_map_deinit(&seen);
  st_map_deinit(&clashing_names);
  return sound;
}

st_label *st_choose_labels(const stacktick_profile *profile) {
  st_label *labels = calloc(profile->function_count + 1, sizeof *labels);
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
