#include "cli/record_keeping.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "core/macros.h"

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

static void set_up_flight(st_keeping *keeping, uint64_t length_ns) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGUSR2);
  sigprocmask(SIG_BLOCK, &only, NULL);
  st_flight_init(&keeping->flight, &keeping->series, keeping->series_path, length_ns, st_cli_say);
  keeping->flight.quiet = keeping->quiet;
  keeping->store = &keeping->flight.store;
  keeping->path = keeping->series_path;
}

static void push_interval(void *pusher, int fd, const char *name) {
  st_pusher_add(pusher, fd, name);
}

static bool set_up_push(st_keeping *keeping, st_keeping_options *options, const char *command) {
  char first_word[PATH_MAX];
  snprintf(first_word, sizeof first_word, "%.*s", (int)strcspn(command, " "), command);
  st_labels_add_defaults(&options->labels,
                         basename(options->program ? options->program : first_word));
  st_push_options push = {options->push_url, options->ca_file,      keeping->series.folder,
                          &options->labels,  &options->credentials, st_cli_say};
  stacktick_failure failure;
  if (st_pusher_create(&push, &keeping->pusher, &failure))
    return !st_cli_error("%s", failure.message);
  keeping->intervals.on_interval = push_interval;
  keeping->intervals.context = keeping->pusher;
  return true;
}

bool st_keeping_open(st_keeping *keeping, st_keeping_options *options, const char *path,
                     const char *command, bool quiet) {
  keeping->quiet = quiet;
  if (!options->every_ns && !options->last_ns) {
    keeping->single = (st_store){.open = open_single, .close = close_single};
    keeping->store = &keeping->single;
    return st_record_output_open(&keeping->output, path);
  }
  if (!open_series(keeping, path, command, options->keep))
    return false;
  if (options->last_ns) {
    set_up_flight(keeping, options->last_ns);
    return true;
  }
  st_intervals_init(&keeping->intervals, &keeping->series, options->every_ns, st_cli_say);
  keeping->store = &keeping->intervals.store;
  keeping->path = options->keep ? keeping->series.pattern : NULL;
  return !options->push_url || set_up_push(keeping, options, command);
}

void st_keeping_start(st_keeping *keeping) {
  if (keeping->pusher && !st_pusher_start(keeping->pusher))
    st_cli_say("cannot start a thread to push profiles. They will wait for a later run");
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

void st_keeping_finish(const st_keeping *keeping) {
  if (!keeping->pusher)
    return;
  st_push_counts counts = st_pusher_finish(keeping->pusher);
  if (!keeping->quiet || counts.refused || counts.dropped || counts.waiting)
    st_cli_say("profiles pushed: %" PRIu64 ", refused: %" PRIu64 ", dropped: %" PRIu64
               ", left for a later run: %" PRIu64 "%s%s",
               counts.sent, counts.refused, counts.dropped, counts.waiting,
               counts.waiting ? ", in " : "",
               counts.waiting ? st_pusher_spool(keeping->pusher) : "");
}
