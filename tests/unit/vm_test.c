#include <stdlib.h>
#include <sys/mman.h>

#include "machine.h"
#include "support/embedding.h"
#include "support/walking.h"

enum { ROOM = 64, SLOT_SIZE = 64, UNTOUCHED = 0x5a5a5a5a };

typedef void generated(void (*then)(void));

static char *code;
static stacktick_thread *thread;
static stacktick_frame frames[ROOM + 1];
static stacktick_sample_info info;
static size_t limit;
static uintptr_t returns[3]; // into what called take_sample, between and sample_through_jit

__attribute__((noinline)) static void take_sample(void) {
  for (size_t i = 0; i < ST_COUNT(frames); i++)
    frames[i] = UNTOUCHED;
  returns[0] = (uintptr_t)__builtin_return_address(0);
  stacktick_sample_stack(NULL, frames, limit, &info);
  KEEP_FRAME();
}

__attribute__((noinline)) static void between(void) {
  returns[1] = (uintptr_t)__builtin_return_address(0);
  ((generated *)(code + SLOT_SIZE))(take_sample);
  KEEP_FRAME();
}

// Native, generated, native, generated, native.
__attribute__((noinline)) static void sample_through_jit(size_t frame_limit) {
  limit = frame_limit;
  returns[2] = (uintptr_t)__builtin_return_address(0);
  ((generated *)code)(between);
  KEEP_FRAME();
}

static stacktick_frame return_to(uintptr_t address) {
  return stacktick_frame_make(STACKTICK_FRAME_RETURN, address);
}

TEST(frames_come_in_call_order_through_generated_code) {
  sample_through_jit(ROOM);
  assert_int_equal(info.end, STACKTICK_END_ROOT);
  assert_in_range(returns[0] - (uintptr_t)code, SLOT_SIZE, 2 * SLOT_SIZE);
  assert_in_range(returns[1] - (uintptr_t)code, 0, SLOT_SIZE);
  assert_int_equal(frames[1], return_to(returns[0]));
  assert_int_equal(frames[3], return_to(returns[1]));
  assert_int_equal(frames[5], return_to(returns[2]));
}

TEST(every_limit_is_honoured) {
  sample_through_jit(ROOM);
  size_t depth = info.frame_count;
  stacktick_frame whole[ROOM];
  memcpy(whole, frames, sizeof whole);
  for (size_t most = 0; most <= depth; most++) {
    sample_through_jit(most);
    assert_int_equal(info.frame_count, most);
    assert_int_equal(info.end, most < depth ? STACKTICK_END_LIMIT : STACKTICK_END_ROOT);
    assert_int_equal(frames[most], UNTOUCHED);
    for (size_t i = 0; i < ST_MIN(most, 5); i++)
      assert_int_equal(frames[i], whole[i]);
  }
  stacktick_sample_stack(NULL, NULL, 0, &info);
  assert_int_equal(info.frame_count, 0);
}

TEST(junk_registers_only_end_the_walk) {
  uint64_t seed = 1;
  uintptr_t plausible[] = {0, (uintptr_t)&seed, (uintptr_t)between + 4, (uintptr_t)code, ~0UL};
  for (int round = 0; round < 5000; round++) {
    uintptr_t values[4];
    for (int i = 0; i < 4; i++)
      values[i] = random_below(&seed, 3) ? plausible[random_below(&seed, 5)] : random_next(&seed);
    stacktick_sample_stack(&(stacktick_registers){values[0], values[1], values[2], values[3]},
                           frames, ROOM, &info);
    assert_in_range(info.frame_count, 0, ROOM);
    assert_in_range(info.end, 0, STACKTICK_END_COUNT - 1);
  }
}

// Stands a frame of bytecode, at the thread's data, in place of each generated one.
static stacktick_visit interpret(void *visits, stacktick_walk *walk) {
  ++*(int *)visits;
  if (walk->in_module)
    return STACKTICK_VISIT_KEEP;
  stacktick_walk_push(walk,
                      stacktick_frame_make(STACKTICK_FRAME_BYTECODE, (uintptr_t)walk->thread_data));
  return STACKTICK_VISIT_REPLACE;
}

static int sample_in_state(stacktick_state inner, bool walk_while_collecting) {
  int visits = 0;
  stacktick_vm_options options = {
      sizeof options, {&visits, .visit = interpret}, walk_while_collecting};
  stacktick_vm *vm;
  assert_ok(stacktick_vm_create(&options, &vm));
  stacktick_thread outside = stacktick_vm_enter(thread, vm, (void *)0x1234);
  stacktick_state outer = stacktick_state_enter(thread, inner);
  sample_through_jit(ROOM);
  stacktick_state_leave(thread, outer);
  assert_int_equal(thread->state, STACKTICK_STATE_RUNNING);
  stacktick_vm_leave(thread, outside);
  assert_int_equal(thread->state, STACKTICK_STATE_NONE);
  assert_int_equal(info.state, inner);
  assert_int_equal(info.vm, stacktick_vm_id(vm));
  assert_int_equal(info.end, STACKTICK_END_ROOT);
  stacktick_vm_destroy(vm);
  return visits;
}

static void assert_interleaved(void) {
  assert_false(info.managed_skipped);
  assert_int_equal(frames[1], stacktick_frame_make(STACKTICK_FRAME_BYTECODE, 0x1234));
  assert_int_equal(frames[3], frames[1]);
  assert_int_equal(frames[5], return_to(returns[2]));
}

TEST(a_walkers_frames_interleave_with_native_ones) {
  assert_true(sample_in_state(STACKTICK_STATE_COMPILING, false) > 0);
  assert_interleaved();
}

TEST(managed_frames_are_not_walked_during_collection) {
  assert_int_equal(sample_in_state(STACKTICK_STATE_COLLECTING, false), 0);
  assert_true(info.managed_skipped);
  assert_int_equal(frames[3], return_to(returns[2]));
  for (size_t i = 0; i < info.frame_count; i++)
    assert_true(stacktick_frame_address(frames[i]) - (uintptr_t)code > 2 * SLOT_SIZE);

  assert_true(sample_in_state(STACKTICK_STATE_COLLECTING, true) > 0);
  assert_interleaved();
}

TEST(an_idle_instance_is_not_sampled) {
  stacktick_vm *vm = plain_vm();
  stacktick_thread outside = stacktick_vm_enter(thread, vm, NULL);
  stacktick_state outer = stacktick_state_enter(thread, STACKTICK_STATE_IDLE);
  _Atomic int ticks = 0;
  stacktick_sampler *sampler = started_sampler(count_tick, &ticks, 0, 200 * ST_MICROSECOND);
  assert_ok(stacktick_sampler_sample_now(sampler));
  burn(30 * ST_MILLISECOND);
  assert_int_equal(ticks, 0);
  stacktick_state_leave(thread, outer);
  BURN_UNTIL(ticks > 0);
  stacktick_sampler_destroy(sampler);
  stacktick_vm_leave(thread, outside);
  stacktick_vm_destroy(vm);
}

static void *ask_in_use(void *vm) { return stacktick_vm_in_use(vm) ? vm : NULL; }

static bool in_use(stacktick_vm *vm) {
  void *answer;
  pthread_join(spawn(ask_in_use, vm), &answer);
  return answer;
}

static void *end_inside(void *vm) {
  stacktick_thread *own;
  if (stacktick_thread_attach(&own) == STACKTICK_OK)
    stacktick_vm_enter(own, vm, NULL);
  return ask_in_use(vm);
}

TEST(any_thread_can_ask_whether_an_instance_is_in_use) {
  stacktick_vm *vm = plain_vm(), *inner = plain_vm();
  assert_int_not_equal(stacktick_vm_id(vm), stacktick_vm_id(inner));
  assert_false(in_use(vm));
  stacktick_thread outside = stacktick_vm_enter(thread, vm, NULL);
  assert_true(in_use(vm) && !in_use(inner));
  stacktick_thread in_outer = stacktick_vm_enter(thread, inner, NULL);
  assert_true(in_use(vm) && in_use(inner));
  stacktick_vm_leave(thread, in_outer);
  stacktick_state_enter(thread, STACKTICK_STATE_IDLE);
  assert_false(in_use(vm) || in_use(inner));
  stacktick_vm_leave(thread, outside);

  void *was_in_use;
  pthread_join(spawn(end_inside, vm), &was_in_use);
  assert_true(was_in_use && !in_use(vm));
  stacktick_vm_destroy(vm);
  stacktick_vm_destroy(inner);
}

int main(void) {
  code = mmap(NULL, 2 * SLOT_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS,
              -1, 0);
  if (code == MAP_FAILED || stacktick_thread_attach(&thread))
    return 1;
  emit_function(code, 1);
  emit_function(code + SLOT_SIZE, 1);
  __builtin___clear_cache(code, code + 2 * SLOT_SIZE);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(frames_come_in_call_order_through_generated_code),
      cmocka_unit_test(every_limit_is_honoured),
      cmocka_unit_test(junk_registers_only_end_the_walk),
      cmocka_unit_test(a_walkers_frames_interleave_with_native_ones),
      cmocka_unit_test(managed_frames_are_not_walked_during_collection),
      cmocka_unit_test(an_idle_instance_is_not_sampled),
      cmocka_unit_test(any_thread_can_ask_whether_an_instance_is_in_use)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
