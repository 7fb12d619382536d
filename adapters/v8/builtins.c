#include "builtins.h"

#include <string.h>

enum {
  PAGE = 4096,
  MAX_SIZE = 4 << 20, // twice what they take
  MAX_VARIABLES_SIZE = 1 << 20,
  MAX_FAILURES = 8
};

static bool same_start(stacktick_reader *reader, uintptr_t page, uintptr_t other) {
  uint8_t bytes[128], others[128];
  return stacktick_read(reader, page, bytes, sizeof bytes) &&
         stacktick_read(reader, other, others, sizeof others) &&
         !memcmp(bytes, others, sizeof bytes);
}

uintptr_t st_v8_builtins_translate(st_v8_builtins *builtins, stacktick_reader *reader,
                                   uintptr_t pc) {
  size_t offset = pc - builtins->copy, page = offset - offset % PAGE;
  if (offset >= builtins->matched) {
    if (offset >= MAX_SIZE || !same_start(reader, builtins->copy + page, builtins->original + page))
      return 0;
    builtins->matched = page + PAGE;
  }
  return builtins->original + offset;
}

static bool find_copy_of(st_v8_builtins *builtins, stacktick_reader *reader, uintptr_t original,
                         uintptr_t pc) {
  uintptr_t page = pc - pc % PAGE;
  uint8_t byte;
  for (size_t back = 0; back < MAX_SIZE && stacktick_read(reader, page - back, &byte, 1);
       back += PAGE)
    if (same_start(reader, page - back, original) && same_start(reader, page, original + back)) {
      *builtins = (st_v8_builtins){page - back, original, back + PAGE};
      return true;
    }
  return false;
}

// The variable that points to the original is not exported. But few point to the start of a page in
// the module, and each of those can be tried.
bool st_v8_builtins_find(st_v8_builtins *builtins, stacktick_reader *reader,
                         const st_v8_layout *layout, uintptr_t pc) {
  if (builtins->failures == MAX_FAILURES)
    return false;
  uintptr_t words[256], start = layout->variables - layout->variables % PAGE;
  for (uintptr_t at = start;
       at - start < MAX_VARIABLES_SIZE && stacktick_read(reader, at, words, sizeof words);
       at += sizeof words)
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
      if (words[i] % PAGE == 0 && st_v8_could_be_in_module(layout, words[i]) &&
          find_copy_of(builtins, reader, words[i], pc))
        return true;
  builtins->failures++;
  return false;
}
