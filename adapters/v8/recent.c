#include "recent.h"

#include "common/bytes.h"

// A thread that was only kept off the CPU is as good as one that was sampled a moment ago. So what
// counts is that samples are known to come that often.
enum { MOMENT_NS = 1500000, MAX_SLOW_WALKS = 4, MAX_AGE = 32 };

// Around the frame pointer.
typedef struct slots {
  uintptr_t offset, bytecode, argument_count, closure, context, caller_fp, caller_pc;
} slots;

static bool read_slots(stacktick_reader *reader, uintptr_t fp, slots *read) {
  return stacktick_read(reader, fp - offsetof(slots, caller_fp), read, sizeof *read);
}

static uint64_t signature_of(uintptr_t pc, const slots *read, bool in_builtin) {
  uint64_t signature = st_mix(st_mix(0, pc), read->closure);
  return in_builtin ? st_mix(st_mix(signature, read->bytecode), read->offset) : signature;
}

void st_v8_recent_begin(st_v8_recent *recent, uint64_t now) {
  recent->slow_walks = now - recent->walked_at < MOMENT_NS ? 0 : recent->slow_walks + 1;
  if (recent->slow_walks > MAX_SLOW_WALKS)
    st_v8_recent_forget(recent);
  recent->walked_at = now;
  recent->turn ^= 1;
  recent->counts[recent->turn] = recent->cursor = 0;
}

void st_v8_recent_forget(st_v8_recent *recent) { recent->counts[recent->turn] = 0; }

static void keep(st_v8_recent *recent, st_v8_recent_frame frame) {
  if (recent->counts[recent->turn] < ST_V8_RECENT_FRAMES)
    recent->lists[recent->turn][recent->counts[recent->turn]++] = frame;
}

void st_v8_recent_add(st_v8_recent *recent, const stacktick_walk *walk, stacktick_frame named,
                      bool in_builtin) {
  slots read;
  if (read_slots(walk->reader, walk->frame.fp, &read))
    keep(recent,
         (st_v8_recent_frame){walk->frame.fp, signature_of(walk->frame.pc, &read, in_builtin),
                              named, 0, in_builtin});
}

bool st_v8_recent_replay(st_v8_recent *recent, stacktick_walk *walk) {
  const st_v8_recent_frame *earlier = recent->lists[!recent->turn];
  stacktick_registers at = walk->frame;
  for (; recent->cursor < recent->counts[!recent->turn]; recent->cursor++) {
    st_v8_recent_frame frame = earlier[recent->cursor];
    slots read;
    if (frame.fp < at.fp)
      continue;
    if (frame.fp != at.fp || ++frame.age > MAX_AGE || !read_slots(walk->reader, at.fp, &read) ||
        frame.signature != signature_of(at.pc, &read, frame.in_builtin))
      break;
    stacktick_walk_push(walk, frame.named);
    keep(recent, frame);
    at = (stacktick_registers){read.caller_pc, at.fp + 16, read.caller_fp};
  }
  if (at.sp == walk->frame.sp)
    return false;
  walk->caller = at;
  walk->caller_source = STACKTICK_CALLER_WALKER;
  return true;
}
