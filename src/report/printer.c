#include "report/printer.h"

#include <stdarg.h>
#include <string.h>
#include <wchar.h>

#include "core/macros.h"
#include "profile/utf8.h"

enum { TAB_SIZE = 4, LEAST_NAME_WIDTH = 24, NO_TABS = -1 };

// One character as it is shown.
typedef struct glyph {
  char bytes[8];
  size_t size, width;
} glyph;

// `tab_column` is the column within a line of code, or NO_TABS.
static glyph next_glyph(const char **at, const char *end, long tab_column) {
  const char *start = *at;
  uint32_t c = st_utf8_next(at, end);
  glyph shown;
  if (c == '\t' && tab_column != NO_TABS) {
    shown.size = shown.width = TAB_SIZE - (size_t)tab_column % TAB_SIZE;
    memset(shown.bytes, ' ', shown.size);
  } else if (st_is_control(c)) {
    shown.size = shown.width = (size_t)snprintf(shown.bytes, sizeof shown.bytes,
                                                c < 0x100 ? "\\x%02x" : "\\u%04x", c & 0xffff);
  } else {
    bool replaced = c == ST_REPLACEMENT_CHARACTER;
    shown.size = replaced ? strlen(ST_REPLACEMENT_TEXT) : (size_t)(*at - start);
    memcpy(shown.bytes, replaced ? ST_REPLACEMENT_TEXT : start, shown.size);
    int width = c < 0x80 ? 1 : wcwidth((wchar_t)c);
    shown.width = width < 0 ? 1 : (size_t)width;
  }
  return shown;
}

static size_t width_of(const char *at, const char *end, bool tabs) {
  size_t width = 0;
  while (at < end)
    width += next_glyph(&at, end, tabs ? (long)width : NO_TABS).width;
  return width;
}

size_t st_text_width(const char *text) { return width_of(text, text + strlen(text), false); }

static size_t room_of(const st_printer *printer, size_t reserved) {
  if (!printer->width)
    return SIZE_MAX;
  size_t room = printer->width - ST_MIN(printer->column, printer->width);
  return ST_MAX(room - ST_MIN(reserved, room), ST_MIN(room, LEAST_NAME_WIDTH));
}

// Text wider than `room` keeps its last `tail` columns, and as much of its start as fits.
static void put(st_printer *printer, st_style style, const char *at, const char *end, size_t room,
                size_t tail, bool tabs) {
  static const char *const codes[] = {[ST_BOLD] = "1",  [ST_DIM] = "2",   [ST_HOT] = "31",
                                      [ST_WARM] = "33", [ST_GOOD] = "32", [ST_MANAGED] = "36"};
  const char *ellipsis = printer->unicode ? "…" : "...";
  size_t width = room == SIZE_MAX ? 0 : width_of(at, end, tabs), head = SIZE_MAX;
  size_t ellipsis_width = printer->unicode ? 1 : strlen(ellipsis);
  if (at == end || (width > room && room < tail + ellipsis_width))
    return;
  if (width > room)
    head = room - tail - ellipsis_width;
  bool styled = printer->color && style != ST_PLAIN;
  if (styled)
    (void)fprintf(printer->out, "\033[%sm", codes[style]);
  bool cut = false;
  for (size_t passed = 0; at < end;) {
    glyph shown = next_glyph(&at, end, tabs ? (long)passed : NO_TABS);
    if (passed + shown.width <= head || (tail && passed >= width - tail)) {
      (void)fwrite_unlocked(shown.bytes, 1, shown.size, printer->out);
      printer->column += shown.width;
    } else if (!cut) {
      cut = true;
      (void)fputs(ellipsis, printer->out);
      printer->column += ellipsis_width;
    }
    passed += shown.width;
  }
  if (styled)
    (void)fputs("\033[0m", printer->out);
}

void st_print(st_printer *printer, st_style style, const char *text) {
  put(printer, style, text, text + strlen(text), room_of(printer, 0), 0, false);
}

void st_printf(st_printer *printer, st_style style, const char *format, ...) {
  char text[4096];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  st_print(printer, style, text);
}

void st_print_name(st_printer *printer, st_style style, const char *name, size_t reserved) {
  size_t room = room_of(printer, reserved);
  put(printer, style, name, name + strlen(name), room, room / 3 * 2, false);
}

void st_print_code(st_printer *printer, st_style style, const char *text, size_t size,
                   size_t reserved) {
  put(printer, style, text, text + size, room_of(printer, reserved), 0, true);
}

bool st_print_break(st_printer *printer, size_t columns, size_t indent) {
  if (columns <= room_of(printer, 0) || printer->column <= indent)
    return false;
  st_print_newline(printer);
  st_print_padding(printer, indent);
  return true;
}

void st_print_wrapped(st_printer *printer, st_style style, const char *text, size_t indent) {
  for (const char *end; *text; text = end) {
    const char *word = text + strspn(text, " ");
    end = strchrnul(word, ' ');
    if (st_print_break(printer, width_of(text, end, false), indent))
      text = word;
    // A path or a command is of no use in part, so a long word is left to the terminal.
    put(printer, style, text, end, SIZE_MAX, 0, false);
  }
}

void st_print_padding(st_printer *printer, size_t up_to_column) {
  for (; printer->column < up_to_column && room_of(printer, 0); printer->column++)
    (void)putc_unlocked(' ', printer->out);
}

void st_print_newline(st_printer *printer) {
  (void)putc_unlocked('\n', printer->out);
  printer->column = 0;
}

st_number st_count_text(uint64_t count) {
  st_number number = count < 1000 ? (st_number){""} : st_count_text(count / 1000);
  size_t size = strlen(number.text);
  (void)snprintf(number.text + size, sizeof number.text - size, size ? ",%03u" : "%u",
                 (unsigned)(count % 1000));
  return number;
}

st_number st_amount_text(uint64_t weight_ns, const char *unit) {
  static const struct scale {
    double size, limit;
    const char *name;
  } times[] = {{1e6, 999.5, " ms"}, {1e9, 999.5, " s"}, {60e9, 999.5, " min"}, {3600e9, 0, " h"}},
    amounts[] = {{1e3, 99999.5, ""}, {1e6, 999.5, " k"}, {1e9, 999.5, " M"}, {1e12, 0, " G"}};
  const struct scale *scale = *unit ? amounts : times;
  while (scale->limit && (double)weight_ns / scale->size >= scale->limit)
    scale++;
  double value = (double)weight_ns / scale->size;
  int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
  if (!weight_ns || (scale == amounts && weight_ns % 1000 == 0))
    decimals = 0;
  st_number number;
  (void)snprintf(number.text, sizeof number.text, "%.*f%s", decimals, value, scale->name);
  return number;
}

st_number st_share_text(double share) {
  if (share <= 0 || share == 1)
    return share <= 0 ? (st_number){"0%"} : (st_number){"100%"};
  if (share < 0.0005)
    return (st_number){"<0.1%"};
  st_number number;
  (void)snprintf(number.text, sizeof number.text, "%.1f%%",
                 share < 1 ? ST_MIN(100 * share, 99.9) : 100 * share);
  return number;
}
