// Puts Python frames among the native ones. Signal-safe.
//
// One call of the evaluator runs a group of Python frames, and links a record on its own machine
// stack into the thread's chain: a _PyCFrame in 3.11, an entry frame since. That anchor's address
// says which machine frame the group belongs to, with no need for symbols.
#include "cpython/walker.h"

#include "common/bytes.h"
#include "cpython/code.h"
#include "cpython/threads.h"

enum { OWNED_BY_EVALUATOR = 3, LARGEST_GROUP = 1 << 15 };

typedef struct group {
  st_python_top top;
  uintptr_t anchor; // 0 if it was not found
  uintptr_t size;   // in frames; 0 once the chain has ended
} group;

typedef struct __attribute__((may_alias)) progress {
  group groups[ST_PYTHON_MAX_CHAINS]; // the next of each chain
  st_python_code last;
  uintptr_t searched; // the stack below this holds no more anchors
  bool started;       // a frame has been tried
  bool broken;        // frames are missing
} progress;

_Static_assert(sizeof(progress) <= sizeof((stacktick_walk *)0)->scratch, "scratch is too small");

static bool read_frame(const st_python *python, stacktick_walk *walk, uintptr_t address,
                       uint8_t *frame) {
  return address && stacktick_read(walk->reader, address, frame, python->layout.frame.owner + 1);
}

// Up to 3.12: the top of the group outside this one, by the chain of _PyCFrames.
static st_python_top outer_top(const st_python *python, stacktick_walk *walk, uintptr_t cframe) {
  cframe = st_peek(walk->reader, cframe + python->layout.cframe.previous);
  return (st_python_top){st_peek(walk->reader, cframe + python->layout.cframe.current_frame),
                         cframe};
}

// Returns false if the chain breaks off or loops before the group's end, or disagrees with the
// chain of _PyCFrames.
static bool measure_group(const st_python *python, stacktick_walk *walk, group *found) {
  const st_python_layout *at = &python->layout;
  uint8_t frame[ST_PYTHON_HEADER_LIMIT];
  uintptr_t address = found->top.frame, landmark = 0;
  for (size_t steps = 1; steps < LARGEST_GROUP; steps++) {
    if (address == landmark || !read_frame(python, walk, address, frame))
      return !found->top.frame;
    landmark = steps & (steps - 1) ? landmark : address;
    uintptr_t previous = st_python_field(frame, at->frame.previous);
    bool entry = at->frame.is_entry ? frame[at->frame.is_entry]
                                    : frame[at->frame.owner] == OWNED_BY_EVALUATOR;
    found->size += !entry || at->frame.is_entry;
    if (entry) {
      st_python_top outer = found->top.cframe ? outer_top(python, walk, found->top.cframe)
                                              : (st_python_top){previous};
      if (outer.frame != previous)
        return false;
      if (found->size) {
        found->anchor = at->frame.is_entry ? found->top.cframe : address;
        return true;
      }
      found->top = outer; // this evaluator is starting or returning
    }
    address = previous;
  }
  ((progress *)walk->scratch)->broken = true;
  return true;
}

static group group_at(const st_python *python, stacktick_walk *walk, st_python_top top) {
  progress *so_far = (progress *)walk->scratch;
  group found = {.top = top};
  if (measure_group(python, walk, &found))
    return found;
  // Up to 3.12, an evaluator publishes its _PyCFrame while its links still hold the last call's.
  if (top.cframe && !so_far->started) {
    found = (group){.top = outer_top(python, walk, top.cframe)};
    if (measure_group(python, walk, &found))
      return found;
  }
  so_far->broken = true;
  return (group){0};
}

// Pushes a group's frames, and moves on to the next group of its chain.
static void push_group(const st_python *python, stacktick_walk *walk, group *current) {
  const st_python_layout *at = &python->layout;
  progress *so_far = (progress *)walk->scratch;
  uint8_t frame[ST_PYTHON_HEADER_LIMIT];
  st_python_top next = current->top;
  for (size_t i = 0; i < current->size; i++) {
    // The innermost frame may be half made or half gone. Its caller is what runs then.
    if (!read_frame(python, walk, next.frame, frame) ||
        (frame[at->frame.owner] < OWNED_BY_EVALUATOR &&
         !st_python_push(python, walk, frame, &so_far->last) && so_far->started)) {
      so_far->broken = true;
      *current = (group){0};
      return;
    }
    so_far->started = true;
    next.frame = st_python_field(frame, at->frame.previous);
  }
  uintptr_t anchor = current->anchor;
  if (next.cframe)
    next = outer_top(python, walk, next.cframe);
  *current = anchor ? group_at(python, walk, next) : (group){0};
  // Callers are further up the stack, which also rules out a loop.
  if (current->anchor && current->anchor <= anchor) {
    so_far->broken = true;
    *current = (group){0};
  }
}

static bool begin(void *context, stacktick_walk *walk) {
  progress *so_far = (progress *)walk->scratch;
  st_python_top tops[ST_PYTHON_MAX_CHAINS];
  size_t count = st_python_find_tops(context, walk, tops);
  for (size_t i = 0; i < count; i++)
    so_far->groups[i] = group_at(context, walk, tops[i]);
  if (count)
    walk->state = STACKTICK_STATE_RUNNING;
  return count;
}

static stacktick_visit visit(void *context, stacktick_walk *walk) {
  const st_python *python = context;
  progress *so_far = (progress *)walk->scratch;
  if (walk->caller_source == STACKTICK_CALLER_NONE && so_far->broken)
    return STACKTICK_VISIT_STOP;
  // The evaluator has an unwind table. A step without one is not final, and may pass over it.
  uintptr_t sp = walk->frame.sp,
            low = so_far->searched && so_far->searched < sp ? so_far->searched : sp;
  so_far->searched = walk->caller_source == STACKTICK_CALLER_TABLE ? walk->caller.sp : sp;
  bool evaluator = false;
  for (group *next = so_far->groups; next < so_far->groups + ST_PYTHON_MAX_CHAINS; next++) {
    while (next->size && next->anchor >= low && next->anchor < so_far->searched) {
      evaluator = next->anchor >= sp;
      push_group(python, walk, next);
    }
  }
  if (!evaluator)
    return STACKTICK_VISIT_KEEP;
  // What is inlined at the evaluator's own pc runs inside the Python frames, not around them.
  stacktick_walk_push(walk, stacktick_frame_make(STACKTICK_FRAME_PC, python->evaluator));
  return STACKTICK_VISIT_REPLACE;
}

// The native walk ended early, or on another stack. The Python callers are still known.
static void finish(void *context, stacktick_walk *walk) {
  progress *so_far = (progress *)walk->scratch;
  for (group *next = so_far->groups; next < so_far->groups + ST_PYTHON_MAX_CHAINS; next++)
    while (next->size)
      push_group(context, walk, next);
}

stacktick_walker st_python_walker(st_python *python) {
  return (stacktick_walker){python, begin, visit, finish};
}
