// What tells apart the functions that have one name.
#pragma once

#include <stacktick/profile.h>

#include "report/printer.h"

typedef enum st_label {
  ST_LABEL_NONE,
  ST_LABEL_MODULE,
  ST_LABEL_LINE, // the file's last part, and the line
  ST_LABEL_FULL  // the whole path, line, column and module
} st_label;

// The least that each function needs. The caller frees it. NULL if memory runs out.
st_label *st_choose_labels(const stacktick_profile *profile);

// Prints the name and its label, leaving `reserved` columns where it can.
void st_print_function(st_printer *printer, const stacktick_function *function, st_label label,
                       size_t reserved);
