#pragma once

#include <string.h>

#include "unwind/cursor.h"

// A string that ends inside the scanner's bytes, or else "".
static inline const char *st_scan_string(st_scanner *scanner) {
  if (scanner->failed)
    return "";
  const char *string = (const char *)scanner->bytes + scanner->at;
  return st_scan_skip(scanner, strnlen(string, scanner->end - scanner->at) + 1) ? string : "";
}
