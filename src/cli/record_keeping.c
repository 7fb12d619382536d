#include "cli/record_keeping.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "core/macros.h"

enum { DEFAULT_KEEP = 1440, MOST_KEPT = 1000000 };
#define SHORTEST_PERIOD_NS (100 * ST_MILLISECOND)

static uint64_t period_of(const char *option, const char *value) {
  uint64_t period_ns = st_cli_duration_ns(option, value);
  if (period_ns < SHORTEST_PERIOD_NS)
    exit(st_cli_usage_error("%s needs a time of 0.1 s or more", option));
  return period_ns;
}

bool st_keeping_take_option(st_keeping_options *options, int option, const char *value) {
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
  default:
    return false;
  }
}

void st_keeping_check_options(st_keeping_options *options) {
  if (options->every_ns && options->last_ns)
    exit(st_cli_usage_error("--last keeps one stretch of time, so it cannot go with --every"));
  if (options->has_keep && !options->every_ns && !options->last_ns)
    exit(st_cli_usage_error("--keep needs --every or --last"));
  if (!options->has_keep)
    options->keep = DEFAULT_KEEP;
  if (!options->keep)
    exit(st_cli_usage_error("--keep 0 would leave no profile"));
}

static void open_single(st_store *store, st_stored_segment *segment) {
  const st_record_output *output = &ST_CONTAINER_OF(store, st_keeping, single)->output;
  segment->fd = output->fd;
  snprintf(segment->name, sizeof segment->name, "%s", output->path);
}

static void close_single(st_store *store, st_stored_segment *segment) {
  (void)store;
  (void)segment;
}

static bool open_series(st_keeping *keeping, const char *path, const char *command, size_t keep) {
  struct stat status;
  bool has_slash = path[strlen(path) - 1] == '/';
  if (has_slash)
    mkdir(path, ACCESSPERMS);
  bool is_folder = has_slash || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
  if (!is_folder && st_record_output_is_special(path))
    return !st_cli_error("cannot name several profiles after %s. Give -o a file or a folder", path);
  snprintf(keeping->series_path, sizeof keeping->series_path, "%s%s%s", path,
           is_folder && !has_slash ? "/" : "", is_folder ? ST_DEFAULT_PROFILE : "");
  stacktick_failure failure;
  if (st_series_init(&keeping->series, keeping->series_path, command, keep, &failure))
    return !st_cli_error("%s. Choose another place with -o", failure.message);
  return true;
}

static void set_up_flight(st_keeping *keeping, uint64_t length_ns, bool quiet) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGUSR2);
  sigprocmask(SIG_BLOCK, &only, NULL);
  st_flight_init(&keeping->flight, &keeping->series, keeping->series_path, length_ns, st_cli_say);
  keeping->flight.quiet = quiet;
  keeping->store = &keeping->flight.store;
  keeping->path = keeping->series_path;
}

bool st_keeping_open(st_keeping *keeping, const st_keeping_options *options, const char *path,
                     const char *command, bool quiet) {
  if (!options->every_ns && !options->last_ns) {
    keeping->single = (st_store){.open = open_single, .close = close_single};
    keeping->store = &keeping->single;
    return st_record_output_open(&keeping->output, path);
  }
  if (!open_series(keeping, path, command, options->keep))
    return false;
  if (options->last_ns) {
    set_up_flight(keeping, options->last_ns, quiet);
    return true;
  }
  st_intervals_init(&keeping->intervals, &keeping->series, options->every_ns, st_cli_say);
  keeping->store = &keeping->intervals.store;
  keeping->path = keeping->series.pattern;
  return true;
}

void st_keeping_start(st_keeping *keeping) {
  if (keeping->store != &keeping->single)
    return;
  st_record_output_publish(&keeping->output);
  keeping->path = keeping->output.path;
}

void st_keeping_abandon(st_keeping *keeping) {
  if (keeping->store == &keeping->single)
    st_record_output_abandon(&keeping->output);
  else
    st_intervals_abandon(&keeping->intervals);
}
