// Samples come nearly in order. A merge sort that moves only the overlap of two runs then takes
// linear time and little memory, where qsort() takes seconds and a second copy.
#include <string.h>

#include "profile/builder_state.h"

typedef ST_VECTOR(stacktick_sample) spare_room;

static bool sort(stacktick_sample *samples, size_t count, spare_room *spare) {
  if (count < 2)
    return true;
  size_t middle = count / 2, first = middle;
  if (!sort(samples, middle, spare) || !sort(samples + middle, count - middle, spare))
    return false;
  while (first && samples[first - 1].time_ns > samples[middle].time_ns)
    first--;
  if (first == middle)
    return true;
  if (!ST_RESERVE(spare, middle - first))
    return false;
  memcpy(spare->items, samples + first, (middle - first) * sizeof *samples);
  const stacktick_sample *left = spare->items, *left_end = left + (middle - first);
  const stacktick_sample *right = samples + middle, *right_end = samples + count;
  for (stacktick_sample *out = samples + first; left < left_end; out++)
    *out = right < right_end && right->time_ns < left->time_ns ? *right++ : *left++;
  return true;
}

bool st_sort_samples(stacktick_sample *samples, size_t count) {
  spare_room spare = {0};
  bool sorted = sort(samples, count, &spare);
  ST_FREE(&spare);
  return sorted;
}
