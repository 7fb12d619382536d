#include "export/output.h"

#include "core/macros.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { MOST_DIGITS = 20 };

static const char DIGITS[] = "0123456789abcdef";

void st_output_flush(st_output *out) {
  fwrite(out->buffer, 1, out->used, out->file);
  out->used = 0;
}

void st_put_bytes(st_output *out, const char *bytes, size_t size) {
  while (size) {
    if (out->used == sizeof out->buffer)
      st_output_flush(out);
    size_t part = ST_MIN(size, sizeof out->buffer - out->used);
    memcpy(out->buffer + out->used, bytes, part);
    out->used += part;
    bytes += part;
    size -= part;
  }
}

void st_put_text(st_output *out, const char *text) { st_put_bytes(out, text, strlen(text)); }

static inline void put_digits(st_output *out, uint64_t number, unsigned base) {
  if (sizeof out->buffer - out->used < MOST_DIGITS)
    st_output_flush(out);
  size_t count = 1;
  for (uint64_t rest = number; rest >= base; rest /= base)
    count++;
  char *digit = out->buffer + out->used + count;
  out->used += count;
  do
    *--digit = DIGITS[number % base];
  while (number /= base);
}

void st_put_number(st_output *out, uint64_t number) { put_digits(out, number, 10); }

void st_put_hex(st_output *out, uint64_t number) {
  st_put_char(out, '0');
  st_put_char(out, 'x');
  put_digits(out, number, 16);
}

void st_put_fixed(st_output *out, uint64_t number, unsigned decimals) {
  uint64_t unit = 1;
  while (decimals--)
    unit *= 10;
  st_put_number(out, number / unit);
  if (number % unit)
    st_put_char(out, '.');
  while (number %= unit) {
    unit /= 10;
    st_put_char(out, DIGITS[number / unit]);
  }
}

void st_put_json_string(st_output *out, const char *text, size_t size) {
  st_put_char(out, '"');
  const char *plain = text, *end = text + size;
  for (; text < end; text++) {
    unsigned char byte = *text;
    if (byte >= ' ' && byte != '"' && byte != '\\' && byte != '<')
      continue;
    st_put_bytes(out, plain, text - plain);
    plain = text + 1;
    char escape[] = {'\\', 'u', '0', '0', DIGITS[byte >> 4], DIGITS[byte & 15]};
    st_put_bytes(out, escape, sizeof escape);
  }
  st_put_bytes(out, plain, end - plain);
  st_put_char(out, '"');
}

static void put_signed(st_output *out, int64_t number) {
  if (number < 0)
    st_put_char(out, '-');
  st_put_number(out, number < 0 ? -number : number);
}

// printf() would write the locale's decimal point.
static void put_real(st_output *out, double number) {
  if (number < 0)
    st_put_char(out, '-');
  number = isfinite(number) ? fabs(number) : 0;
  if (number < 1e9)
    st_put_fixed(out, (uint64_t)llround(number * 1e9), 9);
  else
    st_put_number(out, (uint64_t)llround(number));
}

void st_json(st_output *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  for (; *format; format++) {
    if (*format != '%') {
      st_put_char(out, *format == '\'' ? '"' : *format);
    } else if (*++format == 's') {
      const char *text = va_arg(arguments, const char *);
      st_put_json_string(out, text, strlen(text));
    } else if (*format == 'd') {
      put_signed(out, va_arg(arguments, int));
    } else if (*format == 'g') {
      put_real(out, va_arg(arguments, double));
    } else if (*format == 'u') {
      st_put_number(out, va_arg(arguments, unsigned));
    } else {
      st_put_number(out, va_arg(arguments, uint64_t));
      format++;
    }
  }
  va_end(arguments);
}
