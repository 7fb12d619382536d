#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "core/macros.h"

static const struct command {
  const char *name, *purpose;
  st_command_function *run;
} commands[] = {
    {"record", "sample a program, with all its threads and children", st_record_command},
    {"report", "show time by function, and the call tree", st_report_command},
    {"source", "show time by line, beside the source", st_source_command},
    {"view", "write a page with a flame graph, and open it", st_view_command},
    {"diff", "compare two profiles", st_diff_command},
    {"export", "write a profile for another tool", st_export_command},
    {"info", "say what was recorded, and how far to trust it", st_info_command},
};

static void print_help(FILE *out) {
  (void)fputs("stacktick is a sampling profiler for native, Node, JVM, Dart and Python programs.\n"
              "\n"
              "Usage: stacktick COMMAND [OPTION...]\n"
              "\n",
              out);
  for (size_t i = 0; i < ST_COUNT(commands); i++)
    (void)fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].purpose);
  (void)fputs("\n"
              "To begin:\n"
              "  stacktick record -- ./program arguments\n"
              "  stacktick report\n"
              "\n"
              "Each command has --help. stacktick --version prints the version.\n",
              out);
}

static int run(int argc, char **argv) {
  for (size_t i = 0; i < ST_COUNT(commands); i++) {
    if (strcmp(argv[0], commands[i].name) == 0) {
      st_cli_command = commands[i].name;
      return commands[i].run(argc, argv);
    }
  }
  if (argv[0][0] == '-')
    return st_cli_usage_error("unknown option '%s'", argv[0]);
  return st_cli_usage_error("unknown command '%s'. To profile a program: stacktick record -- %s",
                            argv[0], argv[0]);
}

// A file that took the place of a closed standard descriptor would get our messages. These fail
// reads and writes as closed ones do, and are closed again in a program that we start.
static void hold_standard_descriptors(void) {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    if (fcntl(fd, F_GETFD) < 0)
      open("/", O_PATH | O_CLOEXEC);
}

int main(int argc, char **argv) {
  hold_standard_descriptors();
  // So that a line reaches the terminal in one write, whoever else is printing.
  (void)setvbuf(stderr, NULL, _IOLBF, 0);
  if (argc < 2) {
    print_help(stderr);
    return ST_EXIT_USAGE;
  }
  bool asks_help = strcmp(argv[1], "help") == 0;
  if (asks_help && argc > 2)
    return run(2, (char *[]){argv[2], "--help", NULL});
  if (asks_help || strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)
    print_help(stdout);
  else if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0)
    puts("stacktick " STACKTICK_VERSION);
  else
    return run(argc - 1, argv + 1);
  return st_cli_finish_output();
}
