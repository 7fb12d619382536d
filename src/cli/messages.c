#include <errno.h>
#include <stdarg.h>
#include <string.h>

#include "cli/cli.h"
#include "report/summary.h"

const char *st_cli_command;

static void say(const char *format, va_list arguments) {
  char text[8192];
  (void)vsnprintf(text, sizeof text, format, arguments);
  st_cli_progress(NULL);
  st_printer printer = {stderr};
  st_print(&printer, ST_PLAIN, "stacktick: ");
  st_print(&printer, ST_PLAIN, text);
  st_print_newline(&printer);
}

#define SAY(format)                                                                                \
  do {                                                                                             \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    say(format, arguments);                                                                        \
    va_end(arguments);                                                                             \
  } while (0)

void st_cli_say(const char *format, ...) { SAY(format); }

int st_cli_error(const char *format, ...) {
  SAY(format);
  return ST_EXIT_FAILED;
}

int st_cli_usage_error(const char *format, ...) {
  SAY(format);
  (void)fprintf(stderr, "Try 'stacktick %s%s--help'.\n", st_cli_command ? st_cli_command : "",
                st_cli_command ? " " : "");
  return ST_EXIT_USAGE;
}

int st_cli_finish_output(void) {
  if (fflush(stdout) == 0 && !ferror(stdout))
    return 0;
  // A reader that has seen enough, such as `head`, is no cause for a message.
  return errno == EPIPE ? ST_EXIT_FAILED
                        : st_cli_error("cannot write standard output: %s", strerror(errno));
}

void st_cli_summary(const st_trust *trust, const char *path) {
  st_cli_progress(NULL);
  st_printer printer = st_cli_printer(stderr);
  st_print(&printer, ST_BOLD, "stacktick: ");
  st_print_summary(&printer, trust, path);
}
