#include "symbolize/ranges.h"

#include "symbolize/pages.h"

enum {
  DIGIT_BITS = 9,
  DIGITS = 1 << DIGIT_BITS,
  MOST_INSERTED = 24,
  MOST_NESTED = 64 // how many ranges may lie inside one and still let it be found
};

static void sort_by_digit(const st_range *from, st_range *to, size_t count, unsigned shift) {
  size_t next[DIGITS + 1] = {0};
  for (size_t i = 0; i < count; i++)
    next[(from[i].start >> shift) % DIGITS + 1]++;
  for (size_t digit = 1; digit < DIGITS; digit++)
    next[digit] += next[digit - 1];
  for (size_t i = 0; i < count; i++)
    to[next[(from[i].start >> shift) % DIGITS]++] = from[i];
}

static void sort_by_insertion(st_range *items, size_t count) {
  for (size_t i = 1; i < count; i++) {
    st_range moving = items[i];
    size_t at = i;
    for (; at > 0 && items[at - 1].start > moving.start; at--)
      items[at] = items[at - 1];
    items[at] = moving;
  }
}

// A radix sort, since qsort alone would take most of the time to name a large program.
void st_ranges_sort(st_ranges *ranges) {
  uint64_t varying = 0;
  bool sorted = true;
  for (size_t i = 1; i < ranges->count; i++) {
    varying |= ranges->items[i].start ^ ranges->items[0].start;
    sorted &= ranges->items[i - 1].start <= ranges->items[i].start;
  }
  if (sorted)
    return;
  if (ranges->count <= MOST_INSERTED) {
    sort_by_insertion(ranges->items, ranges->count);
    return;
  }
  st_range *spare = malloc(ranges->count * sizeof *spare);
  if (!spare) {
    ST_FREE(ranges);
    return;
  }
  st_pages_prepare(spare, ranges->count * sizeof *spare);
  for (unsigned shift = 0; shift < 64 && varying >> shift; shift += DIGIT_BITS) {
    st_range *from = ranges->items;
    sort_by_digit(from, spare, ranges->count, shift);
    ranges->items = spare;
    spare = from;
  }
  ranges->capacity = ranges->count;
  free(spare);
}

const st_range *st_ranges_floor(const st_ranges *ranges, uint64_t address) {
  size_t low = 0, high = ranges->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (ranges->items[middle].start <= address)
      low = middle + 1;
    else
      high = middle;
  }
  return low ? &ranges->items[low - 1] : NULL;
}

const st_range *st_ranges_find(const st_ranges *ranges, uint64_t address) {
  const st_range *range = st_ranges_floor(ranges, address);
  for (int tried = 0; range && tried < MOST_NESTED; tried++) {
    if (address < range->end)
      return range;
    range = range == ranges->items ? NULL : range - 1;
  }
  return NULL;
}
