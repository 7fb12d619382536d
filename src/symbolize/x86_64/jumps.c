#include <string.h>

#include "symbolize/plt.h"

enum { BOUNDS_PREFIX = 0xf2 };
static const uint8_t LANDING_PAD[] = {0xf3, 0x0f, 0x1e, 0xfa};
static const uint8_t JUMP_THROUGH_RIP[] = {0xff, 0x25};

uint64_t st_plt_slot(const uint8_t *code, size_t size, uint64_t address) {
  size_t at = memcmp(code, LANDING_PAD, sizeof LANDING_PAD) == 0 ? sizeof LANDING_PAD : 0;
  at += code[at] == BOUNDS_PREFIX;
  int32_t distance;
  size_t end = at + sizeof JUMP_THROUGH_RIP + sizeof distance;
  if (end > size || memcmp(code + at, JUMP_THROUGH_RIP, sizeof JUMP_THROUGH_RIP) != 0)
    return 0;
  memcpy(&distance, code + end - sizeof distance, sizeof distance);
  return address + end + distance;
}
