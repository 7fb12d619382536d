#include "cli/record_keeping_options.h"

#include <stdlib.h>

#include "cli/cli.h"
#include "core/macros.h"

enum { DEFAULT_KEEP = 1440, MOST_KEPT = 1000000 };
#define DEFAULT_PUSH_PERIOD_NS (10 * ST_SECOND)
#define SHORTEST_PERIOD_NS (100 * ST_MILLISECOND)

static uint64_t period_of(const char *option, const char *value) {
  uint64_t period_ns = st_cli_duration_ns(option, value);
  if (period_ns < SHORTEST_PERIOD_NS)
    exit(st_cli_usage_error("%s needs a time of 0.1 s or more", option));
  return period_ns;
}

bool st_keeping_take_option(st_keeping_options *options, int option, const char *value) {
  stacktick_failure failure;
  switch (option) {
  case ST_OPTION_EVERY:
    options->every_ns = period_of("--every", value);
    return true;
  case ST_OPTION_LAST:
    options->last_ns = period_of("--last", value);
    return true;
  case ST_OPTION_KEEP:
    options->keep = st_cli_whole_number("--keep", value, 0, MOST_KEPT);
    options->has_keep = true;
    return true;
  case ST_OPTION_PUSH:
    options->push_url = value;
    return true;
  case ST_OPTION_PUSH_CA:
    options->ca_file = value;
    return true;
  case ST_OPTION_SERVICE:
  case ST_OPTION_LABEL:
    if ((option == ST_OPTION_LABEL ? st_labels_add : st_labels_set_service)(&options->labels, value,
                                                                            &failure))
      exit(st_cli_usage_error("%s", failure.message));
    return true;
  default:
    return false;
  }
}

void st_keeping_finish_options(st_keeping_options *options) {
  st_credentials_take(&options->credentials);
  if (options->push_url && !options->every_ns)
    options->every_ns = DEFAULT_PUSH_PERIOD_NS;
  if (options->every_ns && options->last_ns)
    exit(st_cli_usage_error(
        "--last keeps one stretch of time, so it cannot go with --every or --push"));
  if (!options->push_url && (options->ca_file || options->labels.count || *options->labels.service))
    exit(st_cli_usage_error("--service, --label and --push-ca need --push"));
  if (options->has_keep && !options->every_ns && !options->last_ns)
    exit(st_cli_usage_error("--keep needs --every or --last"));
  if (!options->has_keep)
    options->keep = DEFAULT_KEEP;
  if (!options->keep && !options->push_url)
    exit(st_cli_usage_error("--keep 0 would leave no profile, without --push"));
}
