#include "support/test.h"
#include "support/walking.h"

static stacktick_frame frames[64];
static stacktick_sample_info info;

// A VM whose every call is a call of interpret(), which leaves a record in its own frame.
typedef struct activation {
  struct activation *caller;
  uint64_t bytecode;
} activation;

static activation *innermost;

static stacktick_frame bytecode(uint64_t place) {
  return stacktick_frame_make(STACKTICK_FRAME_BYTECODE, place);
}

// AddressSanitizer may move the locals of a function that it checks off the stack.
__attribute__((noinline, no_sanitize("address"))) static void
interpret(const st_walk_request *request, int depth, size_t limit) {
  activation own = {innermost, 100 + depth};
  innermost = &own;
  if (depth)
    interpret(request, depth - 1, limit);
  else
    info = walk_here(*request, frames, limit);
  innermost = own.caller;
}

static void run(const stacktick_walker *first, const stacktick_walker *second, size_t limit) {
  st_walk_request request = {.walker_count = second ? 2 : first != NULL,
                             .walkers = {{first, &innermost, 1}, {second, &innermost, 2}}};
  interpret(&request, 2, limit);
}

static bool find_activations(void *context, stacktick_walk *walk) {
  (void)context;
  walk->state = STACKTICK_STATE_RUNNING;
  walk->scratch[0] = (uintptr_t) * (activation **)walk->thread_data;
  return true;
}

// `context` is the verdict on a frame of interpret().
static stacktick_visit push_activation(void *context, stacktick_walk *walk) {
  const activation *next = (const activation *)walk->scratch[0];
  if (!next || walk->scratch[0] >= walk->caller.sp)
    return STACKTICK_VISIT_KEEP;
  stacktick_walk_push(walk, bytecode(next->bytecode));
  walk->scratch[0] = (uintptr_t)next->caller;
  return (stacktick_visit)(uintptr_t)context;
}

static stacktick_walker vm_walker(stacktick_visit verdict) {
  return (stacktick_walker){(void *)(uintptr_t)verdict, find_activations, push_activation};
}

TEST(frames_interleave_in_call_order) {
  stacktick_walker walker = vm_walker(STACKTICK_VISIT_KEEP);
  run(&walker, NULL, 64);
  assert_int_equal(info.end, STACKTICK_END_ROOT);
  assert_int_equal(info.state, STACKTICK_STATE_RUNNING);
  assert_int_equal(info.vm, 1);
  for (size_t i = 0; i < 3; i++) {
    assert_int_equal(frames[2 * i], bytecode(100 + i));
    assert_int_equal(stacktick_frame_kind_of(frames[2 * i + 1]), STACKTICK_FRAME_RETURN);
  }
}

TEST(a_replaced_frame_is_hidden_from_later_walkers) {
  stacktick_walker first = vm_walker(STACKTICK_VISIT_REPLACE), second = first;
  run(&first, &second, 64);
  for (size_t i = 0; i < 3; i++)
    assert_int_equal(frames[i], bytecode(100 + i));
  assert_int_equal(info.end, STACKTICK_END_ROOT);
  assert_int_equal(info.vm, 1);
}

TEST(a_walker_can_stop_the_walk) {
  stacktick_walker walker = vm_walker(STACKTICK_VISIT_STOP);
  run(&walker, NULL, 64);
  assert_int_equal(info.end, STACKTICK_END_WALKER);
  assert_int_equal(info.frame_count, 2);
}

TEST(pushed_frames_honour_the_limit) {
  stacktick_walker walker = vm_walker(STACKTICK_VISIT_KEEP);
  for (size_t limit = 0; limit < 6; limit++) {
    frames[limit] = 42;
    run(&walker, NULL, limit);
    assert_int_equal(info.end, STACKTICK_END_LIMIT);
    assert_int_equal(info.frame_count, limit);
    assert_int_equal(frames[limit], 42);
  }
}

static bool sit_out(void *context, stacktick_walk *walk) {
  (void)context, (void)walk;
  return false;
}

static stacktick_visit keep(void *context, stacktick_walk *walk) {
  (void)context, (void)walk;
  return STACKTICK_VISIT_KEEP;
}

static void push_remainder(void *context, stacktick_walk *walk) {
  (void)context;
  walk->instance = 77;
  walk->state = STACKTICK_STATE_COMPILING;
  if (stacktick_walk_knows(walk, 7, 0))
    stacktick_walk_push(walk, bytecode(7));
}

TEST(a_walker_can_sit_out_or_finish) {
  stacktick_walker absent = {NULL, sit_out, push_activation, push_remainder};
  stacktick_walker late = {NULL, NULL, keep, push_remainder};
  run(&absent, NULL, 64);
  size_t depth = info.frame_count;
  assert_int_equal(info.state, STACKTICK_STATE_NONE);
  run(&absent, &late, 64);
  assert_int_equal(info.frame_count, depth + 1);
  assert_int_equal(frames[depth], bytecode(7));
  assert_int_equal(info.end, STACKTICK_END_ROOT);
  assert_int_equal(info.state, STACKTICK_STATE_COMPILING);
  assert_int_equal(info.vm, 77);
}

// Leads round a ring of `context` made-up frames; with 0, upwards for ever.
static stacktick_visit wander(void *context, stacktick_walk *walk) {
  uintptr_t period = (uintptr_t)context, step = walk->scratch[0]++;
  walk->caller = (stacktick_registers){walk->frame.pc, 4096 + 16 * (period ? step % period : step)};
  walk->caller_source = STACKTICK_CALLER_WALKER;
  return STACKTICK_VISIT_REPLACE;
}

TEST(a_walker_that_gets_nowhere_ends_the_walk) {
  for (uintptr_t period = 0; period < 5; period++) {
    stacktick_walker walker = {(void *)period, NULL, wander};
    run(&walker, NULL, 64);
    assert_int_equal(info.end, period ? STACKTICK_END_BAD_FRAME : STACKTICK_END_WALKER);
  }
}

// Makes `context` the caller of the first frame.
static stacktick_visit redirect(void *context, stacktick_walk *walk) {
  if (walk->scratch[0]++ == 0) {
    walk->caller = *(const stacktick_registers *)context;
    walk->caller_source = STACKTICK_CALLER_WALKER;
  }
  return STACKTICK_VISIT_KEEP;
}

TEST(the_walk_goes_on_from_a_walkers_caller) {
  stacktick_registers here;
  st_caller_registers(&here);
  size_t depth = walk_here((st_walk_request){0}, frames, 64).frame_count;
  stacktick_walker walker = {&here, NULL, redirect};
  run(&walker, NULL, 64);
  assert_int_equal(info.end, STACKTICK_END_ROOT);
  assert_int_equal(info.frame_count, depth + 1);
  assert_int_equal(frames[1], stacktick_frame_make(STACKTICK_FRAME_RETURN, here.pc));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(frames_interleave_in_call_order),
      cmocka_unit_test(a_replaced_frame_is_hidden_from_later_walkers),
      cmocka_unit_test(a_walker_can_stop_the_walk),
      cmocka_unit_test(pushed_frames_honour_the_limit),
      cmocka_unit_test(a_walker_can_sit_out_or_finish),
      cmocka_unit_test(a_walker_that_gets_nowhere_ends_the_walk),
      cmocka_unit_test(the_walk_goes_on_from_a_walkers_caller),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
