#include "hotspot/frames.h"
#include "hotspot/method.h"

// What is known of a place. Its word in st_site_slot() has the rest of its key above these.
enum { IS_METHOD = 1, IN_BYTECODE = 2, NATIVE = 4, FLAGS = 7 };

static uintptr_t site_of(const st_interpreted *frame, uintptr_t bytecode, unsigned flags) {
  return flags & IN_BYTECODE ? bytecode : frame->method;
}

// Describes the place unless it is known. Returns its flags, and whether it is known now.
static unsigned introduce(const st_jvm_view *view, const st_interpreted *frame, uintptr_t bytecode,
                          bool *known) {
  char room[2048];
  st_text names = st_text_in(room, sizeof room);
  st_method method;
  stacktick_origin origin;
  stacktick_position position = {0};
  if (!st_method_read(view, frame->method, &method) ||
      !st_method_locate(view, &method, bytecode - method.bytecode, &names, &origin, &position.line))
    return 0;
  unsigned flags = IS_METHOD | (method.bytecode_size ? 0 : NATIVE);
  if (bytecode - method.bytecode < method.bytecode_size)
    flags |= IN_BYTECODE;
  else
    position.line = origin.line;

  uintptr_t site = site_of(frame, bytecode, flags);
  uint64_t fingerprint = st_mix_text(st_mix_text(flags, origin.name), origin.file);
  fingerprint = st_mix(fingerprint, (uint64_t)origin.line << 32 | position.line);
  if ((*known = st_site_known(view, site, fingerprint)))
    return flags;
  stacktick_code code =
      st_site_code(site, flags & NATIVE ? STACKTICK_TIER_STUB : STACKTICK_TIER_INTERPRETED);
  code.origin = origin;
  code.positions = &position;
  code.position_count = 1;
  stacktick_walk_describe(view->walk, &code, fingerprint);
  *known = st_site_known(view, site, fingerprint);
  return flags;
}

// A method that has been seen running stays at its address until another collection starts. Up to
// then, the answer is kept, and its class's memory need not be touched.
static unsigned flags_of(const st_jvm_view *view, const st_interpreted *frame, uintptr_t bytecode) {
  uint64_t key = st_mix(st_mix(view->era, view->collections), frame->method);
  key = st_mix(st_mix(key, frame->pool_cache), bytecode);
  uint64_t *slot = st_site_slot(view, key), word = __atomic_load_n(slot, __ATOMIC_RELAXED);
  if ((word ^ key) <= FLAGS)
    return word & FLAGS;
  bool known = false;
  unsigned flags = introduce(view, frame, bytecode, &known);
  if (known)
    __atomic_store_n(slot, (key & ~(uint64_t)FLAGS) | flags, __ATOMIC_RELAXED);
  return flags;
}

bool st_push_interpreted(const st_jvm_view *view, const st_interpreted *frame, bool *is_native) {
  uintptr_t bytecode = frame->live_bytecode;
  unsigned flags = bytecode ? flags_of(view, frame, bytecode) : 0;
  if (!(flags & IN_BYTECODE)) {
    bytecode = frame->bytecode;
    flags = flags_of(view, frame, bytecode);
  }
  *is_native = flags & NATIVE;
  return flags && st_site_push(view, site_of(frame, bytecode, flags));
}
