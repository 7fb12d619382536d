#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/time.h>
#include <unistd.h>

#include "cli/cli.h"
#include "core/macros.h"
#include "core/signals.h"

enum { USUAL_WIDTH = 80, LEAST_WIDTH = 40 };

static bool takes_escapes(int fd) {
  const char *kind = getenv("TERM");
  return isatty(fd) && !(kind && strcmp(kind, "dumb") == 0);
}

st_printer st_cli_printer(FILE *stream) {
  st_printer printer = {stream};
  struct winsize size;
  if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
    return printer;
  const char *no_color = getenv("NO_COLOR");
  printer.width = size.ws_col ? ST_MAX(size.ws_col, LEAST_WIDTH) : USUAL_WIDTH;
  printer.color = takes_escapes(fileno(stream)) && !(no_color && *no_color);
  printer.unicode = setlocale(LC_CTYPE, "") && strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
  // Names are UTF-8 whatever the locale, and their width must be known.
  if (!printer.unicode)
    (void)setlocale(LC_CTYPE, "C.UTF-8");
  return printer;
}

static const char *volatile current_activity;
static volatile sig_atomic_t seconds_shown;
static struct sigaction earlier_action;
static st_signal_set earlier_mask;

static void show_progress(int signal_number) {
  (void)signal_number;
  int saved_errno = errno;
  const char *activity = current_activity;
  char line[128], digits[16], *first = digits + sizeof digits - 1;
  *first = '\0';
  for (int rest = ++seconds_shown; rest; rest /= 10)
    *--first = (char)('0' + rest % 10);
  char *end = stpcpy(line, "\rstacktick: ");
  end = mempcpy(end, activity, strnlen(activity, sizeof line / 2));
  end = stpcpy(stpcpy(stpcpy(end, "... "), first), " s\033[K");
  (void)!write(STDERR_FILENO, line, (size_t)(end - line));
  errno = saved_errno;
}

void st_cli_progress(const char *activity) {
  if (activity && current_activity) {
    current_activity = activity;
  } else if (activity && takes_escapes(STDERR_FILENO)) {
    current_activity = activity;
    struct sigaction action = {.sa_handler = show_progress, .sa_flags = SA_RESTART};
    sigaction(SIGALRM, &action, &earlier_action);
    earlier_mask = st_change_mask(SIG_UNBLOCK, ST_SIGNAL_BIT(SIGALRM));
    setitimer(ITIMER_REAL, &(struct itimerval){{1, 0}, {1, 0}}, NULL);
  } else if (current_activity) {
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    st_change_mask(SIG_SETMASK, earlier_mask);
    // Ignoring the signal discards one that is still pending.
    (void)signal(SIGALRM, SIG_IGN);
    sigaction(SIGALRM, &earlier_action, NULL);
    if (seconds_shown)
      (void)!write(STDERR_FILENO, "\r\033[K", 4);
    seconds_shown = 0;
    current_activity = NULL;
  }
}
