#include "unwind/x86_64/instruction.h"

// What follows each opcode. -: nothing; m: ModRM; b, w, d: an immediate of 1, 2 or 4 bytes; z: of 2
// or 4; v: of 2, 4 or 8; B, Z: ModRM, then b or z; t, T: the same if ModRM says "test"; p: this is
// a prefix; a space: give up.
static const char forms[2][256 + 1] = {"mmmmbz  mmmmbz  "
                                       "mmmmbz  mmmmbz  "
                                       "mmmmbzp mmmmbzp "
                                       "mmmmbzp mmmmbzp "
                                       "                "
                                       "----------------"
                                       "   mppppzZbB    "
                                       "bbbbbbbbbbbbbbbb"
                                       "BZ Bmmmmmmmm m m"
                                       "---------- -----"
                                       "    ----bz------"
                                       "bbbbbbbbvvvvvvvv"
                                       "BBw-  BZ -      "
                                       "mmmm   -mmmmmmmm"
                                       "bbbb    dd b    "
                                       "p pp -tT--  --mm",

                                       " m   -       m  "
                                       "mmmmmmmmmmmmmmmm"
                                       "        mmmmmmmm"
                                       " -              "
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmm"
                                       "BBBBmmm-    mmmm"
                                       "dddddddddddddddd"
                                       "mmmmmmmmmmmmmmmm"
                                       "  -mBm     mBmmm"
                                       "mm m  mmm Bmmmmm"
                                       "mmBmBBBm--------"
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmm "};

enum { MAX_PREFIXES = 10, OPERAND_SIZE_PREFIX = 0x66 };

// Moves `*at` past an escape, VEX or EVEX prefix, and returns the opcode map that it selects.
static unsigned read_map(const uint8_t **at) {
  const uint8_t *code = *at;
  switch (code[0]) {
  case 0x0f:
    *at += code[1] == 0x38 || code[1] == 0x3a ? 2 : 1;
    return code[1] == 0x38 ? 2 : code[1] == 0x3a ? 3 : 1;
  case 0xc5:
    *at += 2;
    return 1;
  case 0xc4:
  case 0x62:
    *at += code[0] == 0xc4 ? 3 : 4;
    return code[1] & 3 ? code[1] & 3 : 2;
  default:
    return 0;
  }
}

static size_t immediate_size(char form, const stacktick_instruction *instruction, bool narrow) {
  bool tests = (instruction->modrm >> 3 & 7) < 2, wide = instruction->rex & STACKTICK_REX_W;
  if (form == 'b' || form == 'B' || (form == 't' && tests))
    return 1;
  if (form == 'v' && wide)
    return 8;
  if (form == 'z' || form == 'Z' || form == 'v' || (form == 'T' && tests))
    return narrow && !wide ? 2 : 4;
  return form == 'w' ? 2 : form == 'd' ? 4 : 0;
}

static int64_t read_signed(const uint8_t **at, size_t size) {
  uint64_t bits = 0;
  for (size_t i = 0; i < size; i++)
    bits = bits >> 8 | (uint64_t) * (*at)++ << 56;
  return size ? (int64_t)bits >> (64 - 8 * size) : 0;
}

bool stacktick_decode(const uint8_t code[STACKTICK_DECODER_READS],
                      stacktick_instruction *instruction) {
  *instruction = (stacktick_instruction){0};
  const uint8_t *at = code;
  bool narrow = false;
  for (; at < code + MAX_PREFIXES && forms[0][*at] == 'p'; at++)
    narrow |= *at == OPERAND_SIZE_PREFIX;
  if (*at >> 4 == 4)
    instruction->rex = *at++;
  unsigned map = read_map(&at);
  char form = map < 2 ? forms[map][*at] : map == 2 ? 'm' : 'B';
  if (form == ' ' || form == 'p')
    return false;
  instruction->opcode = map << 8 | *at++;
  instruction->has_modrm = form == 'm' || form == 'B' || form == 'Z' || form == 't' || form == 'T';
  if (instruction->has_modrm) {
    const uint8_t *end = at + st_operand_length(at[0], at[1]);
    instruction->modrm = *at++;
    if (at < end && (instruction->modrm & 7) == 4)
      instruction->sib = *at++;
    instruction->displacement = (int32_t)read_signed(&at, end - at);
  }
  instruction->immediate = read_signed(&at, immediate_size(form, instruction, narrow));
  instruction->length = at - code;
  return true;
}
