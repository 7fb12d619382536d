#include "cli/record_options.h"

#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "core/macros.h"

enum { DEFAULT_HZ = 1000, MOST_HZ = 20000 };

static const char help[] =
    "Usage: stacktick record [OPTION...] -- COMMAND [ARGUMENT...]\n"
    "       stacktick record [OPTION...] -p PID\n"
    "\n"
    "Runs a command and samples the CPU time of all its threads and child processes.\n"
    "Input, output and the exit status are the command's own.\n"
    "\n"
    "  -p, --pid PID            sample a running process instead, until it ends or Ctrl-C\n"
    "      --wall               sample elapsed time, which includes waiting\n"
    "  -F, --rate HZ            samples to a second of CPU time (default 1000)\n"
    "  -o, --output FILE        default " ST_DEFAULT_PROFILE
    "; an earlier one is kept as FILE.old\n"
    "  -d, --duration SECONDS   end the recording, but not the command, after this long\n"
    "  -q, --quiet              leave out the summary\n" ST_KEEPING_HELP "\n"
    "Examples:\n"
    "  stacktick record -- ./server --port 8080\n"
    "  stacktick record -F 100 -o build.profile -- make -j8\n"
    "  stacktick record --wall -d 10 -p 1234\n";

st_record_options st_record_parse_options(int argc, char **argv) {
  static const struct option known[] = {
      {"rate", required_argument, NULL, 'F'},
      {"output", required_argument, NULL, 'o'},
      {"duration", required_argument, NULL, 'd'},
      {"quiet", no_argument, NULL, 'q'},
      {"pid", required_argument, NULL, 'p'},
      {"wall", no_argument, NULL, 'w'},
      {"help", no_argument, NULL, 'h'},
      ST_KEEPING_OPTIONS,
      {0},
  };
  st_record_options options = {.interval_ns = ST_SECOND / DEFAULT_HZ, .output = ST_DEFAULT_PROFILE};
  for (int option; (option = st_cli_next_option(argc, argv, "+:F:o:d:p:qh", known)) != -1;) {
    switch (option) {
    case 'F':
      options.interval_ns = ST_SECOND / st_cli_whole_number("-F", optarg, 1, MOST_HZ);
      break;
    case 'o':
      options.output = optarg;
      break;
    case 'd':
      options.duration_ns = st_cli_duration_ns("-d", optarg);
      if (!options.duration_ns)
        exit(st_cli_usage_error("-d needs a time above 0"));
      break;
    case 'p':
      options.pid = (int)st_cli_whole_number("-p", optarg, 1, INT32_MAX);
      break;
    case 'w':
      options.wall = true;
      break;
    case 'q':
      options.quiet = true;
      break;
    default:
      if (st_keeping_take_option(&options.keeping, option, optarg))
        break;
      fputs(help, stdout);
      exit(st_cli_finish_output());
    }
  }
  options.command = argv + optind;
  if (!*options.command && !options.pid)
    exit(st_cli_usage_error("nothing to record. Name a command after --, or a process with -p"));
  if (*options.command && options.pid)
    exit(st_cli_usage_error("-p takes no command. To record for a set time, use -d"));
  if (!*options.output || strcmp(options.output, "-") == 0)
    exit(st_cli_usage_error("-o needs a file's name: standard output is the command's own"));
  options.keeping.program = *options.command;
  st_keeping_finish_options(&options.keeping);
  return options;
}
