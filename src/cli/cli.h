// What the commands share. To add one, declare it here and add a row to main.c.
#pragma once

#include <getopt.h>

#include "format/trust.h"
#include "report/printer.h"

#define ST_DEFAULT_PROFILE "stacktick.profile"

enum { ST_EXIT_FAILED = 1, ST_EXIT_USAGE = 2 };

// `argv[0]` is the command's name. Returns the exit status.
typedef int st_command_function(int argc, char **argv);

st_command_function st_export_command;
st_command_function st_info_command;
st_command_function st_record_command;
st_command_function st_report_command;
st_command_function st_source_command;
st_command_function st_view_command;
st_command_function st_diff_command;

// The command that is running, or NULL.
extern const char *st_cli_command;

// Print "stacktick: " and a line to standard error, with control characters made harmless.
__attribute__((format(printf, 1, 2))) void st_cli_say(const char *format, ...);

// Likewise, and return ST_EXIT_FAILED and ST_EXIT_USAGE.
__attribute__((format(printf, 1, 2))) int st_cli_error(const char *format, ...);
__attribute__((format(printf, 1, 2))) int st_cli_usage_error(const char *format, ...);

// getopt_long(), which exits with a usage error for a bad option. `letters` begins with ":" or
// "+:".
int st_cli_next_option(int argc, char **argv, const char *letters, const struct option *options);

// These parse an option's value, or exit with a usage error.
double st_cli_number(const char *option, const char *text, double least, double most);
uint64_t st_cli_whole_number(const char *option, const char *text, uint64_t least, uint64_t most);
double st_cli_percent(const char *option, const char *text, double most); // "5" or "5%" gives 0.05
uint64_t st_cli_duration_ns(const char *option, const char *text); // seconds, or with us ms s m h

// Fits the terminal, if `stream` is one.
st_printer st_cli_printer(FILE *stream);

// Flushes standard output. Returns 0, or an exit status after reporting a failed write.
int st_cli_finish_output(void);

// Prints the summary of a recording to standard error.
void st_cli_summary(const st_trust *trust, const char *path);

// If the work from here on takes over a second, a terminal on standard error shows `activity` and
// the time so far. NULL ends it, as does any message. It uses SIGALRM.
void st_cli_progress(const char *activity);
