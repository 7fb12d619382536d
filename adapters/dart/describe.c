#include "dart/describe.h"

#include "dart/names.h"
#include "dart/positions.h"

static void push(stacktick_walk *walk, uint64_t key) {
  stacktick_walk_push(walk, stacktick_frame_make(STACKTICK_FRAME_BYTECODE, st_address_of_key(key)));
}

// A place that gives no frame is remembered under a key of its own.
static uint64_t hidden(uint64_t key) { return ~key; }

static bool knows(stacktick_walk *walk, uint64_t key) {
  return stacktick_walk_knows(walk, st_address_of_key(key), key);
}

bool st_dart_push_known(stacktick_walk *walk, uint64_t key) {
  if (!knows(walk, key))
    return knows(walk, hidden(key));
  push(walk, key);
  return true;
}

typedef struct description {
  stacktick_code code;
  stacktick_position position;
  stacktick_inlined inlined[ST_DART_MAX_INLINING];
  st_dart_object last_script;
  const char *last_file;
  st_text text;
  char strings[6144];
} description;

// Adds a call inside those added so far.
static bool add_call(st_dart_heap heap, description *out, st_dart_position call) {
  bool named = st_dart_add_function_name(heap, call.function, &out->text);
  stacktick_origin origin = {.name = st_text_finish(&out->text)};
  if (!named || !origin.name)
    return false;
  st_dart_object script = st_dart_script_of(heap, call.function);
  if (script != out->last_script) {
    st_dart_add_file(heap, script, &out->text);
    out->last_script = script;
    out->last_file = st_text_finish(&out->text);
  }
  origin.file = out->last_file;
  if (heap.dart->has_lines) {
    stacktick_position start =
        st_dart_locate(heap, script, st_dart_function_start(heap, call.function));
    origin.line = start.line;
    origin.column = start.column;
  }

  if (out->code.origin.name)
    out->inlined[out->code.inlined_count++] = (stacktick_inlined){
        origin, out->position.inlined, out->position.line, out->position.column};
  else
    out->code.origin = origin;
  out->position = st_dart_locate(heap, script, call.value);
  out->position.inlined = out->code.inlined_count;
  return true;
}

void st_dart_push_new(st_dart_heap heap, stacktick_walk *walk, uint64_t key, st_dart_code code,
                      uintptr_t address) {
  description out;
  out.code = (stacktick_code){.struct_size = sizeof out.code,
                              .length = 1,
                              .language = STACKTICK_LANGUAGE_DART,
                              .positions = &out.position,
                              .position_count = 1,
                              .inlined = out.inlined};
  out.position = (stacktick_position){0};
  out.text = st_text_in(out.strings, sizeof out.strings);
  out.last_script = 0;
  out.last_file = NULL;

  st_dart_object owner = st_dart_field(heap, code.object, ST_DART_CODE_OWNER);
  st_dart_position calls[ST_DART_MAX_INLINING] = {{owner, -1}};
  size_t count = heap.dart->has_lines
                     ? st_dart_positions_at(heap, code, address, !walk->interrupted, calls)
                     : 0;
  // Stack traces leave out forwarders. With no positions, one may hold its target, inlined.
  size_t left_out = 0;
  for (size_t i = 0; i < count + !count; i++) {
    if (count && st_dart_only_forwards(heap, calls[i].function))
      left_out++;
    else if (!add_call(heap, &out, calls[i]))
      break;
  }
  if (!out.code.origin.name) {
    st_dart_add_stub_name(heap, owner, &out.text);
    out.code.origin.name = out.text.data;
    out.code.tier = STACKTICK_TIER_STUB;
  } else if (heap.dart->has_lines) {
    out.code.tier = st_dart_tier(heap, code.object);
  }
  bool shown = !count || left_out < count;
  key = shown ? key : hidden(key);
  out.code.start = st_address_of_key(key);
  stacktick_walk_describe(walk, &out.code, key);
  if (shown)
    push(walk, key);
}
