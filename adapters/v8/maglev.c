#include "maglev.h"

#include "machine.h"
#include "positions.h"

enum { MAX_LOOKAHEAD = 96, EXIT_SIZE = 4, NO_POINT = -1 };

// In the deoptimisation data, each point has three elements, which follow those of the whole code.
enum { DATA_TRANSLATIONS = 0, POINTS_AFTER_INLINING = 4, POINT_SIZE = 3 };
enum { POINT_TRANSLATION = 1, POINT_EXIT = 2 };

// A translation is a little program that rebuilds the interpreter's frames. These are its
// operations in V8 13.6, with the number of operands of each.
static const char operand_counts[] = "643321343331003311101111111111111111101111121";
enum { LAST_INTERPRETED_FRAME = 1, BEGIN = 14, BEGIN_WITH_FEEDBACK = 15, REPEAT = 44 };
enum { MAX_OPERATIONS = 1 << 14 };

_Static_assert(sizeof operand_counts - 1 == REPEAT + 1, "one digit for each");

typedef struct operation {
  uint32_t code, operands[6];
} operation;

static int32_t signed_operand(uint32_t bits) {
  return bits & 1 ? -(int32_t)(bits >> 1) : (int32_t)(bits >> 1);
}

static operation take_operation(st_bytes *bytes) {
  operation taken = {st_bytes_take(bytes)};
  if (taken.code > REPEAT)
    return (operation){REPEAT, {taken.code - REPEAT - 1}};
  for (int i = 0; i < operand_counts[taken.code] - '0'; i++)
    taken.operands[i] = (uint32_t)st_v8_take_number(bytes);
  return taken;
}

static bool is_begin(operation taken) {
  return taken.code == BEGIN || taken.code == BEGIN_WITH_FEEDBACK;
}

static int32_t point_field(st_v8_heap *heap, const st_v8_code *code, uint32_t point, int field) {
  uint32_t first = heap->layout->data_inlining + POINTS_AFTER_INLINING;
  return st_v8_smi(st_v8_element(heap, code->data, first + POINT_SIZE * point + field));
}

static size_t translate(st_v8_heap *heap, const st_v8_code *code, uint32_t point,
                        st_v8_activation *activations, size_t limit) {
  st_v8_object translations = st_v8_element(heap, code->data, DATA_TRANSLATIONS);
  uint32_t start = point_field(heap, code, point, POINT_TRANSLATION);
  st_bytes own, basis;
  st_v8_bytes(heap, translations, start, &own);
  operation begin = take_operation(&own);
  // It can repeat operations from the same places in an earlier translation.
  st_v8_bytes(heap, translations, start - begin.operands[0], &basis);
  if (!is_begin(begin) || !is_begin(take_operation(&basis)))
    return 0;

  size_t count = 0;
  int32_t frames = signed_operand(begin.operands[2]);
  for (uint32_t step = 0, repeats = 0; frames > 0; step++) {
    operation earlier = take_operation(&basis), next = repeats ? earlier : take_operation(&own);
    if (!repeats && next.code == REPEAT) {
      repeats = next.operands[0];
      next = earlier;
    }
    if (own.failed || (repeats && basis.failed) || is_begin(next) || step == MAX_OPERATIONS)
      return 0;
    repeats -= repeats > 0;
    frames -= next.code <= LAST_INTERPRETED_FRAME + 2; // builtins that are continued count too
    if (next.code <= LAST_INTERPRETED_FRAME && count < limit)
      activations[count++] = (st_v8_activation){
          st_v8_code_literal_function(heap, code, signed_operand(next.operands[1])),
          signed_operand(next.operands[0])};
  }
  return count;
}

static uint32_t take_fixed(st_bytes *bytes, uint32_t size) {
  uint64_t value = 0;
  for (uint32_t i = 0; i < size; i++)
    value |= (uint64_t)st_bytes_take(bytes) << 8 * i;
  return (uint32_t)value;
}

// A table after the instructions has the point for each call that can change the world.
static int32_t point_after_call(st_v8_heap *heap, const st_v8_code *code, uint32_t return_offset) {
  struct {
    uint32_t slots, count, format, tagged_slots;
  } header;
  uintptr_t table = code->start + code->size;
  if (!stacktick_read(heap->reader, table, &header, sizeof header) || !(header.format & 1) ||
      header.count > code->size)
    return NO_POINT;
  uint32_t rest_size = 1 + (header.format >> 1 & 7), offset_size = header.format >> 4 & 7;
  uint32_t point_size = header.format >> 7 & 7;
  st_bytes bytes;
  st_bytes_init(&bytes, heap->reader, table + sizeof header,
                (size_t)header.count * (2 * offset_size + point_size + rest_size));
  while (st_bytes_left(&bytes)) {
    uint32_t offset = take_fixed(&bytes, offset_size), point = take_fixed(&bytes, point_size);
    // A frame that awaits deoptimisation returns to the point's exit.
    if (take_fixed(&bytes, offset_size) == return_offset + 1 || offset == return_offset)
      return (int32_t)(point - 1);
    take_fixed(&bytes, rest_size);
  }
  return NO_POINT;
}

static int32_t next_point(st_v8_heap *heap, const st_v8_code *code) {
  // In a caller, the offset is that of the call's last byte.
  int32_t point = code->is_caller ? point_after_call(heap, code, code->offset + 1) : NO_POINT;
  uintptr_t pc = code->start + code->offset + code->is_caller;
  uintptr_t exits = code->start + st_v8_code_exits(heap, code);
  for (int i = 0; point == NO_POINT && i < MAX_LOOKAHEAD && pc >= code->start && pc < exits; i++) {
    st_v8_step step = st_v8_step_over(heap->reader, pc);
    uintptr_t exit = step.target - exits;
    if (step.is_call)
      point = point_after_call(heap, code, step.next - code->start);
    else if (exit < code->size && point_field(heap, code, exit / EXIT_SIZE, POINT_EXIT) ==
                                      (int32_t)(step.target - code->start))
      point = (int32_t)(exit / EXIT_SIZE);
    pc = step.next;
  }
  return point;
}

size_t st_v8_maglev_activations(st_v8_heap *heap, const st_v8_code *code,
                                st_v8_activation *activations, size_t limit) {
  int32_t point = next_point(heap, code);
  return point < 0 ? 0 : translate(heap, code, point, activations, limit);
}
