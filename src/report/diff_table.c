#include <string.h>

#include "core/macros.h"
#include "report/diff.h"

enum { USUAL_UNCHANGED = 5 };

static bool grew(const st_change *change) { return change->ns[ST_AFTER] > change->ns[ST_BEFORE]; }

static st_number relative_text(const st_change *change) {
  uint64_t before = change->ns[ST_BEFORE], after = change->ns[ST_AFTER];
  if (!before || !after)
    return before ? (st_number){"gone"} : after ? (st_number){"new"} : (st_number){""};
  double ratio = st_share(after, before);
  st_number text;
  (void)snprintf(text.text, sizeof text.text, ratio >= 10 ? "%.0fx" : "%+.0f%%",
                 ratio >= 10 ? ratio : 100 * (ratio - 1));
  return text;
}

static void print_row(st_printer *printer, const st_diff *diff, const st_change *change,
                      const st_match *match) {
  uint64_t before = change->ns[ST_BEFORE], after = change->ns[ST_AFTER];
  st_style style = !change->significant ? ST_DIM : grew(change) ? ST_HOT : ST_GOOD;
  char step[sizeof(st_number) + 1];
  (void)snprintf(step, sizeof step, "%s%s",
                 before == after ? ""
                 : grew(change)  ? "+"
                                 : "-",
                 st_amount_text(ST_MAX(before, after) - ST_MIN(before, after), diff->unit).text);
  st_printf(printer, ST_PLAIN, "%8s %8s", st_amount_text(before, diff->unit).text,
            st_amount_text(after, diff->unit).text);
  st_printf(printer, style, " %9s %5s %c  ", step, relative_text(change).text,
            change->significant ? '*' : ' ');
  st_print_name(printer, ST_PLAIN, match->name,
                *match->where ? 2 + st_text_width(match->where) : 0);
  if (*match->where)
    st_printf(printer, ST_DIM, "  %s", match->where);
  st_print_newline(printer);
}

static void print_heading(st_printer *printer, const char *title) {
  st_print_newline(printer);
  st_printf(printer, ST_BOLD, "%8s %8s %9s%*s%s", "Before", "After", "Change", *title ? 10 : 0, "",
            title);
  st_print_newline(printer);
}

typedef enum section { OWN_TIME, THROUGH_CALLEES, WITHIN_NOISE } section;

static section section_of(const st_function_change *change) {
  return change->self.significant    ? OWN_TIME
         : change->total.significant ? THROUGH_CALLEES
                                     : WITHIN_NOISE;
}

static void print_section(st_printer *printer, const st_diff *diff, section part, size_t limit) {
  static const char *const titles[] = {"Self time", "Total time, with callees",
                                       "Self time, within noise"};
  size_t count = 0;
  for (size_t i = 0; i < diff->count; i++) {
    const st_function_change *function = &diff->functions[diff->order[i]];
    const st_change *change = part == THROUGH_CALLEES ? &function->total : &function->self;
    if (section_of(function) != part || !(change->ns[ST_BEFORE] || change->ns[ST_AFTER]))
      continue;
    if (!count)
      print_heading(printer, titles[part]);
    if (count++ < limit)
      print_row(printer, diff, change, function->match);
  }
  if (count > limit) {
    st_printf(printer, ST_DIM, "%37sand %s more (--all)", "", st_count_text(count - limit).text);
    st_print_newline(printer);
  }
}

static void print_shared_factor(st_printer *printer, double factor) {
  if (ST_MAX(factor, 1 / factor) < 1 + ST_USUAL_DRIFT / 2)
    return;
  char text[200];
  (void)snprintf(text, sizeof text,
                 "Most functions moved together, by %+.0f%%, which is put down to the machine. If "
                 "that was quiet, the program changed throughout: compare with --drift 0.",
                 100 * (factor - 1));
  st_print_wrapped(printer, ST_PLAIN, text, 2);
  st_print_newline(printer);
}

void st_print_diff(st_printer *printer, const st_diff *diff, size_t limit) {
  print_heading(printer, "");
  print_row(printer, diff, &diff->all, &(st_match){"the whole profile", ""});
  print_section(printer, diff, OWN_TIME, limit);
  print_section(printer, diff, THROUGH_CALLEES, limit);
  print_section(printer, diff, WITHIN_NOISE,
                limit == SIZE_MAX ? limit : ST_MIN(limit, USUAL_UNCHANGED));
  char verdict[160] = "No function changed by more than sampling noise and drift.";
  if (diff->significant_count)
    (void)snprintf(verdict, sizeof verdict,
                   "* %s function%s changed by more than sampling noise and drift.",
                   st_count_text(diff->significant_count).text, st_plural(diff->significant_count));
  st_print_newline(printer);
  st_print_wrapped(printer, ST_BOLD, verdict, 2);
  st_print_newline(printer);
  print_shared_factor(printer, diff->shared_factor);
}
