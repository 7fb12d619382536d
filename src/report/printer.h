// Text for people: fitted to a terminal, or plain and whole in a pipe.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

typedef enum st_style { ST_PLAIN, ST_BOLD, ST_DIM, ST_HOT, ST_WARM, ST_GOOD, ST_MANAGED } st_style;

// With only `out` set, it is plain. Wide characters are measured by the locale.
typedef struct st_printer {
  FILE *out;
  size_t width; // 0 for no limit
  bool color, unicode;
  size_t column;
} st_printer;

// Any bytes may be given to these: control characters are shown as escapes. What does not fit the
// line is cut, with an ellipsis.
void st_print(st_printer *printer, st_style style, const char *text);
__attribute__((format(printf, 3, 4))) void st_printf(st_printer *printer, st_style style,
                                                     const char *format, ...);

// Cuts the middle of the name so as to leave `reserved` columns, where that is reasonable.
void st_print_name(st_printer *printer, st_style style, const char *name, size_t reserved);

// Expands tabs.
void st_print_code(st_printer *printer, st_style style, const char *text, size_t size,
                   size_t reserved);

// Breaks at spaces, and goes on at column `indent`.
void st_print_wrapped(st_printer *printer, st_style style, const char *text, size_t indent);

// Starts a new line at column `indent`, unless `columns` more fit this one.
bool st_print_break(st_printer *printer, size_t columns, size_t indent);

void st_print_padding(st_printer *printer, size_t up_to_column);
void st_print_newline(st_printer *printer);
size_t st_text_width(const char *text);

// Short texts, by value so that they can be arguments: st_count_text(n).text
typedef struct st_number {
  char text[64];
} st_number;

st_number st_count_text(uint64_t count);                        // 12,345
st_number st_amount_text(uint64_t weight_ns, const char *unit); // 1.25 s, or 12.5 M for any unit
st_number st_share_text(double share);                          // 12.5%; 0% and 100% only if exact

static inline double st_share(uint64_t part, uint64_t whole) {
  return whole ? (double)part / (double)whole : 0;
}

static inline const char *st_plural(uint64_t count) { return count == 1 ? "" : "s"; }
