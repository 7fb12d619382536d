#include "push/labels.h"

#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/failure.h"
#include "core/macros.h"
#include "profile/utf8.h"

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_." DIGITS
#define SERVICE_CHARACTERS NAME_CHARACTERS "-/"

stacktick_error st_labels_set_service(st_labels *labels, const char *name,
                                      stacktick_failure *failure) {
  size_t length = strlen(name);
  if (!length || length > ST_LONGEST_LABEL || name[strspn(name, SERVICE_CHARACTERS)])
    return st_fail(failure, STACKTICK_INVALID,
                   "a service's name has 1 to %d letters, digits and _ . - /, unlike '%.300s'",
                   ST_LONGEST_LABEL, name);
  memcpy(labels->service, name, length + 1);
  return STACKTICK_OK;
}

// `pair` begins with a name and its `=`.
static bool same_name(const char *pair, const char *other) {
  return strncmp(pair, other, strcspn(pair, "=") + 1) == 0;
}

static bool has_name(const st_labels *labels, const char *pair) {
  for (size_t i = 0; i < labels->count; i++)
    if (same_name(pair, labels->pairs[i]))
      return true;
  return false;
}

// The server sets the first two, and each sample has the others.
static bool is_reserved(const char *pair) {
  static const char *const names[] = {"service_name=", "pyroscope_spy=", "process=", "category="};
  for (size_t i = 0; i < ST_COUNT(names); i++)
    if (same_name(pair, names[i]))
      return true;
  return strncmp(pair, "__", 2) == 0;
}

// The syntax has no quoting: a comma or a closing brace would end the value.
static bool is_value(const char *value) {
  for (const char *at = value, *end = at + strlen(at); at < end;) {
    uint32_t character = st_utf8_next(&at, end);
    if (character < ' ' || character == ',' || character == '}' ||
        character == ST_REPLACEMENT_CHARACTER)
      return false;
  }
  return value[strspn(value, " ")];
}

static const char *fault_of(const st_labels *labels, const char *pair) {
  const char *equals = pair + strspn(pair, NAME_CHARACTERS);
  if (*equals != '=' || equals == pair || strchr(DIGITS, *pair))
    return "it must be NAME=VALUE, with a name of letters, digits, _ and . and no digit first";
  if (!is_value(equals + 1))
    return "its value must be text with no comma and no }";
  if (is_reserved(pair))
    return "that name is reserved";
  if (has_name(labels, pair))
    return "that name was given already";
  return NULL;
}

stacktick_error st_labels_add(st_labels *labels, const char *pair, stacktick_failure *failure) {
  if (labels->count == ST_MOST_LABELS || strlen(pair) > ST_LONGEST_LABEL)
    return st_fail(failure, STACKTICK_LIMIT, "there can be %d labels, of up to %d bytes each",
                   ST_MOST_LABELS, ST_LONGEST_LABEL);
  const char *fault = fault_of(labels, pair);
  if (fault)
    return st_fail(failure, STACKTICK_INVALID, "cannot use the label '%s': %s", pair, fault);
  memcpy(labels->pairs[labels->count++], pair, strlen(pair) + 1);
  return STACKTICK_OK;
}

void st_labels_add_defaults(st_labels *labels, const char *program) {
  if (!*labels->service)
    snprintf(labels->service, sizeof labels->service, "%s", *program ? program : "unknown");
  for (char *at = labels->service; *(at += strspn(at, SERVICE_CHARACTERS));)
    *at = '_';
  struct utsname system = {0};
  uname(&system);
  char *pair = labels->pairs[labels->count];
  snprintf(pair, ST_LONGEST_LABEL + 1, "host=%s", system.nodename);
  labels->count += !fault_of(labels, pair);
}

void st_labels_spell(const st_labels *labels, char text[ST_LABELS_TEXT_SIZE]) {
  char *end = stpcpy(stpcpy(text, labels->service), "{");
  for (size_t i = 0; i < labels->count; i++)
    end = stpcpy(stpcpy(end, i ? "," : ""), labels->pairs[i]);
  stpcpy(end, "}");
}
