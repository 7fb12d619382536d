#include <pthread.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/test.h"
#include "unwind/loader.h"
#include "unwind/module_table.h"

enum { PLACES = 5000, SPACING = 1 << 16, THREADS = 4 };

// What a reader of the table's changes believes is at each place: a module's number, or 0.
typedef struct belief {
  uint64_t generation;
  uint32_t modules[PLACES];
} belief;

static bool believe(void *context, const st_mapping *mapping, const char *path) {
  size_t place = mapping->start / SPACING - 1;
  if (place >= PLACES)
    return true;
  if (path && strtoul(path, NULL, 10) != mapping->bias)
    abort();
  ((belief *)context)->modules[place] = path ? mapping->bias : 0;
  return true;
}

static void catch_up(belief *reader) {
  uint64_t generation = st_self_module_generation();
  st_self_each_module(reader->generation, believe, reader);
  reader->generation = generation;
}

// Empties a place, as a walk would, and puts module `number` there unless that is 0.
static bool replace(size_t place, uint32_t number) {
  uintptr_t start = (place + 1) * SPACING;
  st_address_range range = {start, start + SPACING};
  st_module_record record;
  for (st_module_ticket ticket; st_module_table_find(&range, &record, &ticket);)
    st_module_table_retire(ticket);
  record = (st_module_record){{start, start + SPACING}, {start, start + SPACING, number}};
  char path[16];
  snprintf(path, sizeof path, "%u", number);
  return !number || st_module_table_add(&record, path);
}

static void *churn(void *first_place) {
  belief *reader = calloc(1, sizeof *reader);
  uint64_t seed = (uintptr_t)first_place + 1;
  uintptr_t mistakes = 0;
  for (uint32_t number = 1; number < 3000; number++) {
    size_t place = (uintptr_t)first_place + random_below(&seed, 4);
    uint32_t module = random_below(&seed, 4) ? number : 0;
    mistakes += !replace(place, module);
    catch_up(reader);
    // The news of a departure does not wait for ever for a thread that is not running.
    mistakes += module && reader->modules[place] != module;
  }
  free(reader);
  return (void *)mistakes;
}

TEST(each_thread_sees_its_own_changes) {
  pthread_t threads[THREADS];
  for (uintptr_t i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&threads[i], NULL, churn, (void *)(4 * i)), 0);
  for (size_t i = 0; i < THREADS; i++) {
    void *mistakes;
    pthread_join(threads[i], &mistakes);
    assert_int_equal((uintptr_t)mistakes, 0);
  }
}

TEST(a_full_table_makes_room_and_says_so) {
  static belief reader;
  for (uint32_t place = 0; place < PLACES; place++) {
    assert_true(replace(place, place + 1));
    catch_up(&reader);
    assert_int_equal(reader.modules[place], place + 1);
  }
  size_t present = 0;
  for (size_t place = 0; place < PLACES; place++) {
    st_address_range range = {(place + 1) * SPACING, (place + 1) * SPACING + 1};
    st_module_record record;
    st_module_ticket ticket;
    bool found = st_module_table_find(&range, &record, &ticket);
    assert_int_equal(reader.modules[place], found ? record.mapping.bias : 0);
    present += found;
  }
  assert_true(present > 3000);
}

TEST(the_loaders_list_gives_what_libc_does) {
  const uintptr_t addresses[] = {(uintptr_t)believe, (uintptr_t)strtod, (uintptr_t)regcomp};
  st_self_reader reader;
  st_self_reader_init(&reader, 0, 0);
  for (size_t i = 0; i < ST_COUNT(addresses); i++) {
    st_loaded found, searched;
    assert_true(st_loader_find(&reader, addresses[i], &found));
    assert_true(st_loader_search(&reader, addresses[i], &searched));
    assert_true(memcmp(&found, &searched, sizeof found) == 0);
    assert_true(st_loader_is_permanent(&reader, &found));
  }
}

TEST(a_module_leaves_the_gap_after_its_code_to_others) {
  const Elf64_Phdr segments[] = {{PT_LOAD, PF_R | PF_X, .p_memsz = 0x26000},
                                 {PT_LOAD, PF_R | PF_W, .p_vaddr = 0x3e000, .p_memsz = 0x3000}};
  st_mapping mapping;
  st_unwind_module module;
  st_image_describe(&(st_image){segments, ST_COUNT(segments), 0x100000}, &mapping, &module);
  assert_int_equal(mapping.end, 0x126000);
  assert_int_equal(module.end, 0x126000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_thread_sees_its_own_changes),
      cmocka_unit_test(a_full_table_makes_room_and_says_so),
      cmocka_unit_test(the_loaders_list_gives_what_libc_does),
      cmocka_unit_test(a_module_leaves_the_gap_after_its_code_to_others),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
