#include <errno.h>
#include <pthread.h>
#include <regex.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>
#include <unwind.h>

#include "core/macros.h"
#include "support/test.h"
#include "support/walking.h"

enum { DEEP = 25000, STACK_SIZE = 256 << 10 };

static stacktick_frame frames[DEEP + 100];
static stacktick_sample_info info;

static struct {
  uintptr_t addresses[ST_COUNT(frames)];
  bool exact[ST_COUNT(frames)];
  size_t count;
} reference;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *unused) {
  (void)unused;
  int exact;
  uintptr_t address = _Unwind_GetIPInfo(context, &exact);
  if (!address || reference.count == ST_COUNT(frames))
    return _URC_END_OF_STACK;
  reference.exact[reference.count] = exact;
  reference.addresses[reference.count++] = address;
  return _URC_NO_REASON;
}

// Whether our frames, from `first` on, are the outermost of libgcc's.
static bool agrees_with_libgcc(size_t first) {
  if (info.frame_count > reference.count || info.frame_count <= first)
    return false;
  for (size_t i = first, skipped = reference.count - info.frame_count; i < info.frame_count; i++)
    if (stacktick_frame_address(frames[i]) != reference.addresses[skipped + i] ||
        (reference.exact[skipped + i] && stacktick_frame_kind_of(frames[i]) != STACKTICK_FRAME_PC))
      return false;
  return true;
}

__attribute__((noinline)) static void walk_both_ways(void) {
  reference.count = 0;
  _Unwind_Backtrace(note_frame, NULL);
  info = walk_here((st_walk_request){0}, frames, ST_COUNT(frames));
  KEEP_FRAME();
}

static void assert_whole_and_right(size_t least_frames) {
  assert_int_equal(info.end, STACKTICK_END_ROOT);
  assert_true(info.frame_count >= least_frames);
  assert_true(agrees_with_libgcc(1));
}

__attribute__((noinline)) static void descend(int depth) {
  if (depth)
    descend(depth - 1);
  else
    walk_both_ways();
  KEEP_FRAME();
}

TEST(a_deep_stack_is_whole) {
  descend(DEEP);
  assert_whole_and_right(DEEP);
}

TEST(the_limit_is_honoured) {
  size_t depth = walk_here((st_walk_request){0}, frames, 100).frame_count;
  for (size_t limit = 0; limit <= depth; limit++) {
    frames[limit] = 42;
    info = walk_here((st_walk_request){0}, limit ? frames : NULL, limit);
    assert_int_equal(info.frame_count, limit);
    assert_int_equal(info.end, limit < depth ? STACKTICK_END_LIMIT : STACKTICK_END_ROOT);
    assert_int_equal(frames[limit], 42);
  }
}

static volatile size_t odd_size = 1000;

__attribute__((noinline)) static void with_huge_frame(void) {
  char buffer[1 << 20];
  __asm__ volatile("" : : "r"(buffer));
  descend(2);
  KEEP_FRAME();
}

__attribute__((noinline)) static void with_realigned_frame(void) {
  _Alignas(256) char aligned[256];
  __asm__ volatile("" : : "r"(aligned), "r"(__builtin_alloca(odd_size)));
  with_huge_frame();
  KEEP_FRAME();
}

static void *run_thread(void *unused) {
  with_realigned_frame();
  KEEP_FRAME();
  return unused;
}

TEST(unusual_frames_in_a_thread) {
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, run_thread, NULL), 0);
  assert_int_equal(pthread_join(thread, NULL), 0);
  assert_whole_and_right(7);
}

static _Alignas(16) char other_stack[STACK_SIZE];

static void on_inner_signal(int number) {
  (void)number;
  descend(2);
  KEEP_FRAME();
}

static void on_outer_signal(int number) {
  (void)number;
  raise(SIGUSR2);
  KEEP_FRAME();
}

TEST(nested_signals_on_another_stack) {
  stack_t ours = {.ss_sp = other_stack, .ss_size = sizeof other_stack}, before;
  assert_int_equal(sigaltstack(&ours, &before), 0);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_outer_signal}, NULL);
  sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_inner_signal, .sa_flags = SA_ONSTACK},
            NULL);
  raise(SIGUSR1);
  sigaltstack(&before, NULL);
  assert_whole_and_right(12);
}

static void walk_on_other_stack(void *unused) {
  (void)unused;
  info = walk_here((st_walk_request){0}, frames, ST_COUNT(frames));
}

TEST(a_call_on_another_stack_leads_back) {
  size_t depth = walk_here((st_walk_request){0}, frames, 100).frame_count;
  char higher_stack[64 << 10];
  char *tops[] = {other_stack + sizeof other_stack, higher_stack + sizeof higher_stack};
  for (size_t i = 0; i < ST_COUNT(tops); i++) {
    st_call_on_stack(walk_on_other_stack, NULL, tops[i]);
    assert_int_equal(info.end, STACKTICK_END_ROOT);
    assert_int_equal(info.frame_count, depth + 2);
  }
}

static void run_fiber(void) { info = walk_here((st_walk_request){0}, frames, ST_COUNT(frames)); }

TEST(a_fiber_has_a_root_of_its_own) {
  static ucontext_t fiber, home;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
  fiber.uc_link = &home;
  makecontext(&fiber, run_fiber, 0);
  swapcontext(&home, &fiber);
  assert_int_equal(info.end, STACKTICK_END_ROOT);
  assert_int_equal(info.frame_count, 2);
  assert_int_equal(stacktick_frame_kind_of(frames[1]), STACKTICK_FRAME_PC);
}

static uintptr_t root_address;
static volatile int interrupts, compared, disagreements;

static void on_timer(int number, siginfo_t *details, void *context) {
  (void)number, (void)details;
  reference.count = 0;
  _Unwind_Backtrace(note_frame, NULL);
  info = walk_context(context, frames, ST_COUNT(frames));
  interrupts++;
  // libgcc gives up in code with no table, such as a static program's PLT.
  if (reference.addresses[reference.count - 1] == root_address) {
    compared++;
    disagreements += info.end != STACKTICK_END_ROOT || !agrees_with_libgcc(0);
  }
}

static int compare_texts(const void *a, const void *b) { return strcoll(a, b); }

static void exercise_libc(uint64_t *seed) {
  char texts[64][32];
  struct timespec now;
  for (size_t i = 0; i < ST_COUNT(texts); i++) {
    clock_gettime(CLOCK_MONOTONIC, &now);
    snprintf(texts[i], sizeof texts[i], "%g", (double)random_next(seed) / (double)(i + 1));
    odd_size = 1000 + (strtod(texts[i], NULL) < 0);
  }
  qsort(texts, ST_COUNT(texts), sizeof texts[0], compare_texts);
  regex_t pattern;
  assert_int_equal(regcomp(&pattern, "^([0-9]+\\.?)+(e[+-][0-9]{2})?$", REG_EXTENDED), 0);
  regmatch_t matches[3];
  assert_int_equal(regexec(&pattern, texts[0], ST_COUNT(matches), matches, 0), 0);
  regfree(&pattern);
}

TEST(agrees_with_libgcc_at_random_interrupts) {
  walk_both_ways();
  root_address = reference.addresses[reference.count - 1];
  sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_timer, .sa_flags = SA_SIGINFO}, NULL);
  timer_t timer;
  assert_int_equal(timer_create(CLOCK_MONOTONIC, NULL, &timer), 0);
  uint64_t seed = 1;
  while (interrupts < 5000) {
    // One shot at a time, so that a slow handler cannot starve the work.
    int before = interrupts;
    struct itimerspec soon = {.it_value.tv_nsec = 20000 + random_below(&seed, 200000)};
    timer_settime(timer, 0, &soon, NULL);
    while (interrupts == before)
      exercise_libc(&seed);
  }
  timer_delete(timer);
  assert_int_equal(disagreements, 0);
  assert_true(compared > 4000);
}

static uintptr_t junk(uint64_t *seed, const uintptr_t *stack, size_t words) {
  const uintptr_t bases[] = {0, (uintptr_t)qsort, (uintptr_t)descend, (uintptr_t)regexec,
                             (uintptr_t)(stack + words)};
  switch (random_below(seed, 4)) {
  case 0:
    return random_next(seed) >> random_below(seed, 64);
  case 1:
    return (uintptr_t)&stack[random_below(seed, words)];
  default:
    return bases[random_below(seed, ST_COUNT(bases))] + random_below(seed, 1 << 14) - (1 << 13);
  }
}

TEST(junk_registers_only_end_the_walk) {
  enum { SIZE = 1 << 16, WORDS = SIZE / sizeof(uintptr_t), LIMIT = 64 };
  char *guarded = mmap(NULL, 3 * SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  uintptr_t *stack = (uintptr_t *)(guarded + SIZE);
  assert_int_equal(mprotect(stack, SIZE, PROT_READ | PROT_WRITE), 0);
  uint64_t seed = 2;
  for (size_t i = 0; i < WORDS; i++)
    stack[i] = junk(&seed, stack, WORDS);
  size_t ends[STACKTICK_END_COUNT] = {0};
  errno = EDOM;
  for (int round = 0; round < 50000; round++) {
    st_walk_request request = {.from_call = round & 1};
    request.registers = (stacktick_registers){junk(&seed, stack, WORDS), junk(&seed, stack, WORDS),
                                              junk(&seed, stack, WORDS), junk(&seed, stack, WORDS)};
    info = walk_self(request, frames, LIMIT);
    assert_true(info.frame_count >= 1 && info.frame_count <= LIMIT);
    assert_true(info.end < STACKTICK_END_COUNT);
    ends[info.end]++;
  }
  assert_int_equal(errno, EDOM);
  assert_true(ends[STACKTICK_END_UNREADABLE] && ends[STACKTICK_END_NO_RULE] &&
              ends[STACKTICK_END_BAD_FRAME]);
  munmap(guarded, 3 * SIZE);
}

TEST(the_reader_stops_at_an_unreadable_page) {
  enum { SIZE = 1 << 16 };
  char *pages = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert_int_equal(mprotect(pages + SIZE, SIZE, PROT_NONE), 0);
  memcpy(pages + SIZE - 8, "an edge", 8);
  st_self_reader self;
  st_self_reader_init(&self, 0, 0);
  char text[9] = {0};
  uintptr_t edge = (uintptr_t)pages + SIZE;
  assert_true(stacktick_read(&self.reader, edge - 8, text, 8));
  assert_true(strcmp(text, "an edge") == 0);
  assert_false(stacktick_read(&self.reader, edge - 7, text, 8));
  assert_false(stacktick_read(&self.reader, edge, text, 1));
  assert_false(stacktick_read(&self.reader, 0, text, 1));
  assert_false(stacktick_read(&self.reader, UINTPTR_MAX - 3, text, 8));
  munmap(pages, 2 * SIZE);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_deep_stack_is_whole),
      cmocka_unit_test(the_limit_is_honoured),
      cmocka_unit_test(unusual_frames_in_a_thread),
      cmocka_unit_test(nested_signals_on_another_stack),
      cmocka_unit_test(a_call_on_another_stack_leads_back),
      cmocka_unit_test(a_fiber_has_a_root_of_its_own),
      cmocka_unit_test(agrees_with_libgcc_at_random_interrupts),
      cmocka_unit_test(junk_registers_only_end_the_walk),
      cmocka_unit_test(the_reader_stops_at_an_unreadable_page),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
