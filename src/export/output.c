#include "export/output.h"

#include <endian.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { MOST_DIGITS = 10 };

static const char DIGITS[] = "0123456789abcdef";

void st_output_flush(st_output *out) {
  fwrite(out->buffer, 1, out->used, out->file);
  out->used = 0;
}

void st_put_long_bytes(st_output *out, const char *bytes, size_t size) {
  st_output_flush(out);
  fwrite(bytes, 1, size, out->file);
}

static char *room_for_number(st_output *out) {
  if (sizeof out->buffer - out->used < MOST_DIGITS)
    st_output_flush(out);
  return out->buffer + out->used;
}

// Digits whose count varies from number to number would mislead the branch predictor. So all eight
// are made at once, one in each byte, and leading zeros are shifted out.
static void put_eight(st_output *out, uint32_t number, bool padded) {
  uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
  uint64_t hundreds = fours * 10486 >> 20 & 0x7f0000007f;
  uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
  uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000f;
  uint64_t digits = tens | (twos - 10 * tens) << 8;
  unsigned zeros = padded ? 0 : (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8;
  uint64_t text = htole64((digits | 0x3030303030303030) >> 8 * zeros);
  memcpy(room_for_number(out), &text, sizeof text);
  out->used += 8 - zeros;
}

void st_put_number(st_output *out, uint64_t number) {
  enum { EIGHT_DIGITS = 100000000 };
  if (number >= (uint64_t)EIGHT_DIGITS * EIGHT_DIGITS)
    put_eight(out, number / EIGHT_DIGITS / EIGHT_DIGITS, false);
  if (number >= EIGHT_DIGITS)
    put_eight(out, number / EIGHT_DIGITS % EIGHT_DIGITS, number / EIGHT_DIGITS >= EIGHT_DIGITS);
  put_eight(out, number % EIGHT_DIGITS, number >= EIGHT_DIGITS);
}

void st_put_hex(st_output *out, uint32_t number) {
  unsigned zeros = (unsigned)__builtin_clz(number | 1) / 4;
  char *text = mempcpy(room_for_number(out), "0x", 2);
  number <<= 4 * zeros;
#pragma GCC unroll 8
  for (unsigned i = 0; i < 8; i++)
    text[i] = DIGITS[number >> (28 - 4 * i) & 15];
  out->used += 2 + 8 - zeros;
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
