#include "deoptimizer.h"

#include "function.h"

enum { MAX_FRAME_SIZE = 1 << 20, CLOSURE_WORD = 1, WORDS = 24 };

st_v8_object st_v8_deoptimizer_caller(st_v8_heap *heap, const stacktick_registers *frame,
                                      stacktick_registers *caller) {
  for (uintptr_t slot = frame->sp; slot < frame->sp + ST_V8_DEOPTIMIZER_FRAME_SIZE; slot += 8) {
    uintptr_t words[WORDS];
    if (!stacktick_read(heap->reader, st_peek(heap->reader, slot), words, sizeof words) ||
        !st_v8_shared_of(heap, words[CLOSURE_WORD]))
      continue;
    // The top of the caller's frame, which is right above this slot, then its fp and its pc.
    for (size_t i = CLOSURE_WORD + 1; i + 2 < WORDS; i++)
      if (words[i] == slot + 8 && words[i + 1] - words[i] < MAX_FRAME_SIZE && words[i + 2]) {
        *caller = (stacktick_registers){words[i + 2], words[i], words[i + 1]};
        return words[CLOSURE_WORD];
      }
  }
  return 0;
}
