#pragma once

#include <stacktick/x86_64.h>

// The length of a ModRM byte and all that it implies.
static inline size_t st_operand_length(uint8_t modrm, uint8_t sib) {
  unsigned mode = modrm >> 6, base = modrm & 7;
  if (mode == 3)
    return 1;
  bool has_sib = base == 4, absolute = mode == 0 && (has_sib ? sib & 7 : base) == 5;
  return 1 + has_sib + (mode == 1 ? 1 : mode == 2 || absolute ? 4 : 0);
}
