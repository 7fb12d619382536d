// The options of `record` that say where its profile is kept.
#pragma once

#include <stdint.h>

#include "push/credentials.h"
#include "push/labels.h"

enum {
  ST_OPTION_EVERY = 256,
  ST_OPTION_LAST,
  ST_OPTION_KEEP,
  ST_OPTION_PUSH,
  ST_OPTION_SERVICE,
  ST_OPTION_LABEL,
  ST_OPTION_PUSH_CA
};

// clang-format off
#define ST_KEEPING_OPTIONS \
  {"every", required_argument, NULL, ST_OPTION_EVERY}, \
  {"last", required_argument, NULL, ST_OPTION_LAST}, \
  {"keep", required_argument, NULL, ST_OPTION_KEEP}, \
  {"push", required_argument, NULL, ST_OPTION_PUSH}, \
  {"service", required_argument, NULL, ST_OPTION_SERVICE}, \
  {"label", required_argument, NULL, ST_OPTION_LABEL}, \
  {"push-ca", required_argument, NULL, ST_OPTION_PUSH_CA}

#define ST_KEEPING_HELP \
  "\n" \
  "To leave it on:\n" \
  "      --every SECONDS      close a profile at each interval, named after FILE and the time\n" \
  "      --last SECONDS       hold only this much, in memory; save it on SIGUSR2 and at the end\n" \
  "      --keep N             delete all but the newest N of those files (default 1440)\n" \
  "      --push URL           also send each interval (default 10 s) to a Pyroscope server, with\n" \
  "                           $STACKTICK_PUSH_TOKEN, or _USER and _PASSWORD, if they are set\n" \
  "      --service NAME       the name to send them under (default: the program's)\n" \
  "      --label NAME=VALUE   a label to send with them; may be repeated\n" \
  "      --push-ca FILE       certificates of the authorities to trust for that server\n"
// clang-format on

typedef struct st_keeping_options {
  uint64_t every_ns, last_ns;
  size_t keep;
  bool has_keep;
  const char *push_url, *ca_file;
  const char *program; // the command's first word; NULL for a process that is running already
  st_labels labels;
  st_credentials credentials;
} st_keeping_options;

// Returns false for an option that is not one of these. Both exit after a usage error.
bool st_keeping_take_option(st_keeping_options *options, int option, const char *value);

// Also takes the credentials out of the environment, whether or not they will be used.
void st_keeping_finish_options(st_keeping_options *options);
