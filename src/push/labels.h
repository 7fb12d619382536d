// A service's name and labels, within what Pyroscope's syntax and default limits allow.
#pragma once

#include <stacktick/error.h>
#include <stddef.h>

enum { ST_MOST_LABELS = 16, ST_LONGEST_LABEL = 256 };

// All zeros has none.
typedef struct st_labels {
  char service[ST_LONGEST_LABEL + 1];
  char pairs[ST_MOST_LABELS + 1][ST_LONGEST_LABEL + 1]; // NAME=VALUE; the spare is for the host
  size_t count;
} st_labels;

enum { ST_LABELS_TEXT_SIZE = sizeof(st_labels) + 2 };

stacktick_error st_labels_set_service(st_labels *labels, const char *name,
                                      stacktick_failure *failure);
stacktick_error st_labels_add(st_labels *labels, const char *pair, stacktick_failure *failure);

// Unless they were given, names the service after the program and adds the label `host`.
void st_labels_add_defaults(st_labels *labels, const char *program);

// Writes `service{name=value,...}`.
void st_labels_spell(const st_labels *labels, char text[ST_LABELS_TEXT_SIZE]);
