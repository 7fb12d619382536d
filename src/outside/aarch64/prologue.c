#include "outside/machine.h"

enum { MOST_INSTRUCTIONS = 256 };
#define ADD_FP_SP 0x910003fdU // add x29, sp, #immediate
#define SUB_SP_SP 0xd10003ffU // sub sp, sp, #immediate
#define WITHOUT_IMMEDIATE 0xff8003ffU

static uintptr_t immediate_of(uint32_t code) {
  return (uintptr_t)(code >> 10 & 0xfff) << (code >> 22 & 1) * 12;
}

static bool is_branch(uint32_t code) { return (code >> 26 & 7) == 5 && code >> 24 != 0xd5; }

bool st_frame_pointer_offset(stacktick_reader *reader, uintptr_t function, uintptr_t pc,
                             uintptr_t *offset) {
  bool has_frame = false;
  uint32_t code;
  for (int count = 0; count < MOST_INSTRUCTIONS && function < pc;
       count++, function += sizeof code) {
    if (!stacktick_read(reader, function, &code, sizeof code))
      return false;
    if ((code & WITHOUT_IMMEDIATE) == ADD_FP_SP) {
      has_frame = true;
      *offset = immediate_of(code);
    } else if (has_frame && (code & WITHOUT_IMMEDIATE) == SUB_SP_SP) {
      *offset += immediate_of(code);
    } else if (has_frame && is_branch(code)) {
      break;
    }
  }
  return has_frame;
}
