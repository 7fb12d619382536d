#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "core/macros.h"

int st_cli_next_option(int argc, char **argv, const char *letters, const struct option *options) {
  opterr = 0;
  int before = optind, option = getopt_long(argc, argv, letters, options, NULL);
  if (option != '?' && option != ':')
    return option;
  // Within a group of letters, optind has not moved on.
  const char *word = argv[optind - 1], letter[] = {'-', (char)optopt, '\0'};
  bool is_long = optind != before && strncmp(word, "--", 2) == 0;
  exit(st_cli_usage_error(option == ':'       ? "'%s' needs a value"
                          : is_long && optopt ? "'%s' takes no value"
                                              : "unknown option '%s'",
                          is_long ? word : letter));
}

static bool is_within(double value, double least, double most) {
  return value >= least && value <= most;
}

double st_cli_number(const char *option, const char *text, double least, double most) {
  char *end;
  double value = strtod(text, &end);
  if (end == text || *end || !is_within(value, least, most))
    exit(st_cli_usage_error("%s takes a number from %.10g to %.10g, not '%s'", option, least, most,
                            text));
  return value;
}

uint64_t st_cli_whole_number(const char *option, const char *text, uint64_t least, uint64_t most) {
  double value = st_cli_number(option, text, (double)least, (double)most);
  if (value != (double)(uint64_t)value)
    exit(st_cli_usage_error("%s takes a whole number, not '%s'", option, text));
  return (uint64_t)value;
}

double st_cli_percent(const char *option, const char *text, double most) {
  char *end;
  double value = strtod(text, &end);
  if (end == text || end[*end == '%'] || !is_within(value, 0, most))
    exit(st_cli_usage_error("%s takes a percentage from 0 to %g, not '%s'", option, most, text));
  return value / 100;
}

uint64_t st_cli_duration_ns(const char *option, const char *text) {
  static const struct {
    const char *name;
    double ns;
  } units[] = {{"", 1e9},   {"us", 1e3},   {"ms", 1e6},  {"s", 1e9},
               {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
  char *end;
  double value = strtod(text, &end);
  for (size_t i = 0; i < ST_COUNT(units) && end != text; i++)
    if (strcmp(end, units[i].name) == 0 && is_within(value * units[i].ns, 0, 1e18))
      return (uint64_t)(value * units[i].ns + 0.5);
  exit(st_cli_usage_error("%s takes a time such as 2, 1.5s or 200ms, not '%s'", option, text));
}
