#include "hotspot/frames.h"
#include "hotspot/method.h"

// A word in jvm->sites has a tag for its key above these, and a hash of the description between.
enum { IN_BYTECODE = 1, NATIVE = 2, FLAGS = 3 };

typedef struct site {
  stacktick_origin origin;
  stacktick_position position;
  char names[2048];
} site;

static uint64_t mix_text(uint64_t hash, const char *text) {
  for (; text && *text; text++)
    hash = st_mix(hash, (unsigned char)*text);
  return hash;
}

// Returns the low half of a word for jvm->sites, or 0.
static uint32_t read_site(const st_jvm_view *view, uintptr_t address, uintptr_t bytecode,
                          site *out) {
  st_method method;
  st_names names = {out->names, out->names + sizeof out->names};
  out->position = (stacktick_position){0};
  if (!st_method_read(view, address, &method) ||
      !st_method_locate(view, &method, bytecode - method.bytecode, &names, &out->origin,
                        &out->position.line))
    return 0;
  bool in_bytecode = bytecode - method.bytecode < method.bytecode_size;
  if (!in_bytecode)
    out->position.line = out->origin.line;
  uint64_t hash = mix_text(mix_text(out->position.line, out->origin.name), out->origin.file);
  return ((uint32_t)st_mix(hash, out->origin.line) & ~FLAGS) | (FLAGS + 1) |
         (in_bytecode ? IN_BYTECODE : 0) | (method.bytecode_size ? 0 : NATIVE);
}

// A method that has been seen running stays at its address until another collection starts. Up to
// then, the answer is kept, and its class's memory need not be touched.
static uint32_t summarize(const st_jvm_view *view, const st_interpreted *frame,
                          uintptr_t bytecode) {
  uint64_t key = st_mix(
      st_mix(st_mix(st_mix(0, view->collections), frame->method), frame->pool_cache), bytecode);
  uint64_t *slot = &view->jvm->sites[key % ST_JVM_SITES];
  uint64_t word = __atomic_load_n(slot, __ATOMIC_RELAXED);
  if (word >> 32 == key >> 32)
    return word;
  site found;
  uint32_t summary = read_site(view, frame->method, bytecode, &found);
  if (summary)
    __atomic_store_n(slot, key >> 32 << 32 | summary, __ATOMIC_RELAXED);
  return summary;
}

static bool describe(const st_jvm_view *view, uintptr_t method, uintptr_t bytecode,
                     uintptr_t address, uint32_t summary) {
  site found;
  if (read_site(view, method, bytecode, &found) != summary)
    return false;
  stacktick_code code =
      st_site_code(address, summary & NATIVE ? STACKTICK_TIER_STUB : STACKTICK_TIER_INTERPRETED);
  code.origin = found.origin;
  code.positions = &found.position;
  code.position_count = 1;
  stacktick_walk_describe(view->walk, &code, summary);
  return true;
}

bool st_push_interpreted(const st_jvm_view *view, const st_interpreted *frame, bool *is_native) {
  uintptr_t bytecode = frame->live_bytecode;
  uint32_t summary = bytecode ? summarize(view, frame, bytecode) : 0;
  if (!(summary & IN_BYTECODE)) {
    bytecode = frame->bytecode;
    summary = summarize(view, frame, bytecode);
  }
  uintptr_t address = summary & IN_BYTECODE ? bytecode : frame->method;
  *is_native = summary & NATIVE;
  return summary &&
         (st_site_known(view, address, summary) ||
          describe(view, frame->method, bytecode, address, summary)) &&
         st_site_push(view, address);
}
