// Code events, through the ring and the recorder, to the names in a profile.
#include <string.h>

#include "support/embedding.h"

enum { BASE = 0x1000, SPACE = 256, LONGEST = 24, STEPS = 3000, LINE_SIZE = 4 };

static stacktick_vm *vm;

// The model: a heap of functions, each of which may or may not have been reported.
typedef struct function {
  int start, length, name;
  bool reported;
  uint64_t placed_ns;
  size_t first_sample; // the first that can have been taken where it is now
} function;

typedef struct expectation {
  const function *in;
  int offset;
  bool named;
} expectation;

typedef struct model {
  uint64_t seed;
  function functions[STEPS];
  function *owners[SPACE];
  expectation samples[STEPS];
  size_t function_count, sample_count, named_late;
} model;

static uint64_t next_instant(void) {
  uint64_t before = stacktick_now(), now;
  while ((now = stacktick_now()) == before)
    continue;
  return now;
}

static void report(model *heap, function *each) {
  char name[16];
  snprintf(name, sizeof name, "f%d", each->name);
  stacktick_position lines[LONGEST / LINE_SIZE];
  for (uint32_t i = 0; i < ST_COUNT(lines); i++)
    lines[i] = (stacktick_position){i * LINE_SIZE, i + 1};
  stacktick_code code = {sizeof code,
                         BASE + each->start,
                         each->length,
                         {name},
                         .positions = lines,
                         .position_count = ST_COUNT(lines),
                         .since = each->first_sample < heap->sample_count ? each->placed_ns : 0};
  assert_ok(stacktick_code_added(vm, &code));
  for (size_t i = each->first_sample; i < heap->sample_count && !each->reported; i++) {
    heap->named_late += heap->samples[i].in == each;
    heap->samples[i].named |= heap->samples[i].in == each;
  }
  each->reported = true;
}

static void set_owner(model *heap, const function *place, function *owner) {
  for (int i = 0; i < place->length; i++)
    heap->owners[place->start + i] = owner;
}

static void bury(model *heap, const function *dead) {
  assert_ok(stacktick_code_removed(vm, BASE + dead->start));
  set_owner(heap, dead, NULL);
}

// Reported code displaces reported code with no event of its own.
static void place(model *heap, function *each, int start) {
  for (int at = start; at < start + each->length; at++) {
    const function *old = heap->owners[at];
    if (old && old->reported && each->reported)
      set_owner(heap, old, NULL);
    else if (old)
      bury(heap, old);
  }
  each->start = start;
  each->placed_ns = next_instant();
  each->first_sample = heap->sample_count;
  set_owner(heap, each, each);
}

static void step(model *heap) {
  int address = (int)random_below(&heap->seed, SPACE - LONGEST);
  int other = (int)random_below(&heap->seed, SPACE - LONGEST);
  function *there = heap->owners[address];
  uint64_t choice = random_below(&heap->seed, 20);
  if (choice < 2) {
    function *made = &heap->functions[heap->function_count++];
    *made = (function){.length = 1 + other % LONGEST, .name = other % 50, .reported = choice};
    place(heap, made, address);
    if (made->reported)
      report(heap, made);
  } else if (choice == 2 && there) {
    bury(heap, there);
  } else if (choice == 3 && there) {
    int from = there->start;
    set_owner(heap, there, NULL);
    place(heap, there, other);
    assert_ok(stacktick_code_moved(vm, BASE + from, BASE + other));
  } else if (choice < 6 && there) {
    report(heap, there);
  } else if (there) {
    assert_ok(add_sample(BASE + address, 1 + heap->sample_count));
    heap->samples[heap->sample_count++] =
        (expectation){there, address - there->start, there->reported};
  }
}

static void assert_matches(const model *heap, const stacktick_profile *profile) {
  assert_int_equal(profile->sample_count, heap->sample_count);
  for (size_t i = 0; i < profile->sample_count; i++) {
    const expectation *wanted = &heap->samples[profile->samples[i].weight_ns - 1];
    char name[16] = "[unknown]";
    if (wanted->named)
      snprintf(name, sizeof name, "f%d", wanted->in->name);
    assert_string_equal(innermost_name(profile, i), name);
    assert_int_equal(innermost(profile, i)->line,
                     wanted->named ? 1 + wanted->offset / LINE_SIZE : 0);
  }
}

TEST(names_follow_moves_reuse_and_late_discovery) {
  static model heap;
  for (uint64_t seed = 0; seed < 20; seed++) {
    memset(&heap, 0, sizeof heap);
    heap.seed = seed << 32;
    stacktick_profiler *profiler = started_profiler((stacktick_profiler_options){0}, true);
    for (int i = 0; i < STEPS; i++)
      step(&heap);
    stacktick_profile *profile = stop_profile(profiler, NULL);
    assert_matches(&heap, profile);
    assert_true(heap.named_late > 10);
    stacktick_profile_destroy(profile);
    stacktick_profiler_destroy(profiler);
  }
}

TEST(inlined_ranges_become_frames) {
  stacktick_profiler *profiler = started_profiler((stacktick_profiler_options){0}, true);
  const stacktick_inlined calls[] = {{{"middle", "b.x", 10}, 0, 2}, {{"leaf", "c.x", 20}, 1, 11}};
  const stacktick_position positions[] = {{0, 1}, {8, 21, 5, 2}};
  stacktick_code code = {sizeof code,
                         BASE,
                         16,
                         {"outer", "a.x", 1},
                         .positions = positions,
                         .position_count = 2,
                         .inlined = calls,
                         .inlined_count = 2};
  assert_ok(stacktick_code_added(vm, &code));
  assert_ok(add_sample(BASE + 9, 1));
  stacktick_profile *profile = stop_profile(profiler, NULL);
  char text[128] = "";
  for (uint32_t at = profile->samples[0].stack; at != STACKTICK_NO_INDEX;
       at = profile->stacks[at].caller) {
    const stacktick_location *place = &profile->locations[profile->stacks[at].location];
    snprintf(strchr(text, 0), 32, "%s@%s:%u%s", profile->functions[place->function].name,
             place->file, place->line, place->inlined ? " in " : "");
  }
  assert_string_equal(text, "leaf@c.x:21 in middle@b.x:11 in outer@a.x:2");
  stacktick_profile_destroy(profile);
  stacktick_profiler_destroy(profiler);
}

TEST(events_that_make_no_sense_are_refused) {
  assert_false(stacktick_code_wanted(vm));
  assert_ok(stacktick_code_added(vm, NULL));
  stacktick_profiler *profiler = started_profiler((stacktick_profiler_options){0}, true);
  const stacktick_position unsorted[] = {{4}, {0}}, dangling = {.inlined = 1};
  const stacktick_code wrong[] = {
      {0, BASE, 1},
      {sizeof *wrong, BASE, 0},
      {sizeof *wrong, 1ULL << 56, 1},
      {sizeof *wrong, BASE, 1, .language = STACKTICK_LANGUAGE_COUNT},
      {sizeof *wrong, BASE, 8, .position_count = 1},
      {sizeof *wrong, BASE, 8, .positions = unsorted, .position_count = 2},
      {sizeof *wrong, BASE, 8, .positions = &dangling, .position_count = 1}};
  for (size_t i = 0; i < ST_COUNT(wrong); i++)
    assert_int_equal(stacktick_code_added(vm, &wrong[i]), STACKTICK_INVALID);
  assert_int_equal(stacktick_code_moved(vm, BASE, 1ULL << 56), STACKTICK_INVALID);
  stacktick_profiler_destroy(profiler);
  assert_false(stacktick_code_wanted(vm));
}

typedef struct listing {
  int functions, calls, lost;
} listing;

static void list_code(void *context, stacktick_vm *listed) {
  listing *list = context;
  list->calls++;
  for (int i = 0; i < list->functions; i++)
    list->lost += add_code(listed, BASE + i, 1, "listed", 1) == STACKTICK_FULL;
}

static stacktick_vm *listing_vm(listing *list) {
  stacktick_vm_options options = {sizeof options, .walker.context = list, .list_code = list_code};
  stacktick_vm *created;
  assert_ok(stacktick_vm_create(&options, &created));
  return created;
}

TEST(each_start_lists_the_code_that_exists) {
  listing list = {1};
  stacktick_vm *lister = listing_vm(&list);
  stacktick_profiler *profiler = started_profiler((stacktick_profiler_options){0}, true);
  assert_ok(add_sample(BASE, 1));
  assert_ok(add_sample(BASE + 1, 1));
  list.functions++;
  assert_ok(stacktick_profiler_start(profiler, "second", NULL));
  stacktick_profile *profile = stop_profile(profiler, NULL);
  assert_int_equal(list.calls, 2);
  assert_int_equal(time_in(profile, "listed"), 2);
  stacktick_profile_destroy(profile);
  stacktick_profiler_destroy(profiler);
  stacktick_vm_destroy(lister);
}

// A machine can be so busy that the wait for the reader runs out. Then the loss must be counted.
TEST(a_listing_may_be_larger_than_the_buffer) {
  listing list = {20000};
  stacktick_vm *lister = listing_vm(&list);
  stacktick_profiler *profiler =
      started_profiler((stacktick_profiler_options){.buffer_size = 64 << 10}, true);
  while (add_sample(BASE, 1))
    continue;
  stacktick_profile *profile = stop_profile(profiler, NULL);
  assert_int_equal(profile->lost[STACKTICK_LOST_CODE_EVENTS], list.lost);
  assert_string_equal(innermost_name(profile, 0), list.lost ? "[unknown]" : "listed");
  stacktick_profile_destroy(profile);
  stacktick_profiler_destroy(profiler);
  stacktick_vm_destroy(lister);
}

int main(void) {
  vm = plain_vm();
  const struct CMUnitTest tests[] = {cmocka_unit_test(names_follow_moves_reuse_and_late_discovery),
                                     cmocka_unit_test(inlined_ranges_become_frames),
                                     cmocka_unit_test(events_that_make_no_sense_are_refused),
                                     cmocka_unit_test(each_start_lists_the_code_that_exists),
                                     cmocka_unit_test(a_listing_may_be_larger_than_the_buffer)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
